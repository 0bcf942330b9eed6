// The paper (§10) trains two-layer models on a task that needs induction, with and without a
// penalty that bans a pattern in the weights, and finds that every ban delays the step at which
// induction forms. We read that step every 100 steps, as the paper does, and make its four
// comparisons between arms by exact rank tests, corrected together. A run that never forms ranks
// last. Where the printed p and q differ from ours, we try to say which slip would give them.
#include <algorithm>
#include <cmath>

#include "bench/claims/shared/training_rules.hpp"
#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"
#include "stats/adjust.hpp"
#include "stats/describe.hpp"
#include "stats/mann_whitney.hpp"

namespace qkspec::bench::claims::formation_delay {
namespace {

constexpr const char* kRule =
    "§10. "
    "Four one-sided contrasts of formation steps must all have q < 0.05, by exact Mann–Whitney tests that honour ties and Benjamini–Hochberg. "
    "The largest q must be at most the printed 0.016.";

using stats::Alternative;
using std::size_t;

struct Contrast {
  std::string name;
  Recipe later;
  Recipe earlier;
};

std::vector<Contrast> contrasts() {  // in the order of the paper's table
  return {{"P1", kRopeFree, kApeFree},
          {"P3", kApeSym, kApeFree},
          {"P4", kRopeSym, kRopeFree},
          {"P2", kRopeImag, kRopeFree}};
}

// Where the printed q are wrong, says so if leaving out the step-up minimum gives them all.
void explain_printed_q(Checks& checks) {
  const std::vector<Contrast> all = contrasts();
  for (size_t i = 0; i < all.size(); ++i) {
    const double p = checks.printed(all[i].name + " p").value;
    if (!checks.printed(all[i].name + " q")
             .admits(p * static_cast<double>(all.size()) / static_cast<double>(i + 1)))
      return;
  }
  checks.note("the printed q are p*4/rank, without Benjamini-Hochberg's step-up minimum");
}

// Where a printed p is wrong, says so if it is what a test that ignores ties would give.
void explain_printed_p(Checks& checks, const std::string& name, std::vector<double> later,
                       std::vector<double> earlier) {
  const Printed& printed = checks.printed(name + " p");
  const double u = stats::mann_whitney(later, earlier, Alternative::Greater).statistic;
  // Distinct values with the same U.
  double pairs_left = std::floor(u);
  for (size_t i = 0; i < earlier.size(); ++i) earlier[i] = static_cast<double>(i);
  for (size_t i = 0; i < later.size(); ++i) {
    const double beaten = std::min(pairs_left, static_cast<double>(earlier.size()));
    later[i] = beaten - 1 / static_cast<double>(i + 2);
    pairs_left -= beaten;
  }
  if (printed.admits(stats::mann_whitney(later, earlier, Alternative::Greater).p)) {
    checks.note(fmt::format("{}'s printed p ignores a tie", name));
  }
}

// Returns the largest q.
double check_q(Checks& checks, const std::vector<double>& p,
               const std::vector<double>& opposite_p) {
  const std::vector<double> q = stats::adjust(p).q;
  const std::vector<double> opposite_q = stats::adjust(opposite_p).q;
  checks.figure("max_q", stats::maximum(q), 0);
  Decision match = kHolds;
  for (size_t i = 0; i < q.size(); ++i) {
    const Contrast contrast = contrasts()[i];
    checks.conclusion(fmt::format("{} later than {} with q < 0.05", arm_name(contrast.later),
                                  arm_name(contrast.earlier)),
                      significant(q[i], opposite_q[i]), q[i]);
    match = both(match, checks.figure_unless_own(contrast.name + " q", q[i]));
  }
  if (match == kFails) explain_printed_q(checks);
  return stats::maximum(q);
}

void plot(Checks& checks, const std::function<Ratio(const Recipe&, const Recipe&)>& ratio) {
  if (checks.evidence() == EvidenceKind::Replay) return;  // it would lie on the author's points
  plot_ratio(checks, "learned positions: kept symmetric", ratio(kApeSym, kApeFree));
  plot_ratio(checks, "RoPE: kept symmetric", ratio(kRopeSym, kRopeFree));
  plot_ratio(checks, "RoPE: its phase banned", ratio(kRopeImag, kRopeFree));
}

void apply(const Evidence& evidence, Checks& checks, Thresholds thresholds) {
  const auto formed = formations(evidence, checks, kGrid, thresholds[0].rule);
  if (!formed) return;
  const Formations& arms = *formed;
  size_t seeds = SIZE_MAX;
  for (const Formation& arm : arms) seeds = std::min(seeds, arm.runs.size());
  std::vector<double> p;
  for (const auto& [name, later, earlier] : contrasts()) {
    const std::vector<double> x = arms.of(later).ranked();
    const std::vector<double> y = arms.of(earlier).ranked();
    p.push_back(stats::mann_whitney(x, y, Alternative::Greater).p);
    if (checks.figure_unless_own(name + " p", p.back()) == kFails)
      explain_printed_p(checks, name, x, y);
    checks.figure_unless_own(name + " effect", stats::rank_biserial(x, y));
    checks.figure_unless_own(name + " shift", stats::hodges_lehmann(x, y));
  }
  // The opposite tests only tell failure from too little power, and cost as much again.
  std::vector<double> opposite_p(p.size(), 1);
  if (!(stats::maximum(p) < kLevel))
    std::ranges::transform(contrasts(), opposite_p.begin(), [&](const Contrast& contrast) {
      return stats::mann_whitney(arms.of(contrast.later).ranked(),
                                 arms.of(contrast.earlier).ranked(), Alternative::Less)
          .p;
    });
  const double most = check_q(checks, p, opposite_p);
  const std::string words = most < 1e-3 ? "p < 0.001" : fmt::format("p = {:.2g}", most);
  const bool all_learn =
      std::ranges::all_of(arms, [](const auto& arm) { return arm.unformed() == 0; });
  checks.in_brief(checks.on_own_evidence()
                      ? fmt::format("{} on {} new seeds{}", words, seeds,
                                    all_learn ? ", where every run still learns" : "")
                      : words + ", corrected for four tests");
  checks.finding(
      fmt::format("on {} seeds, the weakest of four comparisons has a corrected {}", seeds, words));
  plot(checks, [&](const Recipe& slow, const Recipe& free) {
    return ratio_of(arms.of(slow), arms.of(free));
  });
  for (const Formation& arm : arms) {
    mean_figure(checks, arm);
    checks.figure_unless_own(arm_name(arm.arm) + " sd", arm.summary().deviation);
  }
}

void judge(const Evidence& evidence, Checks& checks) {
  apply(evidence.with_live_runs(), checks, kPapersThreshold);
}

void judge_printed(Checks& checks) {
  std::vector<double> p;
  std::vector<double> opposite_p;  // at least 1 − p
  for (const Contrast& contrast : contrasts()) {
    p.push_back(checks.printed(contrast.name + " p").value);
    opposite_p.push_back(1 - p.back());
  }
  check_q(checks, p, opposite_p);
  plot(checks, [&](const Recipe& slow, const Recipe& free) {
    return Ratio{printed_formation(checks.paper(), slow), printed_formation(checks.paper(), free)};
  });
}

Charts charts(const Evidence& evidence, const Paper& paper) {
  Chart chart = formation_by_arm(evidence.runs(kGrid), schema::kPaperFormation);
  Trace& printed = chart.traces.emplace_back(Trace{"the paper's mean", Mark::Rings, kInk});
  for (const Recipe& arm : kGrid)
    printed.add(printed_formation(paper, arm).mean, static_cast<double>(printed.x.size()));
  chart.file = "formation";
  return {chart};
}

Sensitivities vary(const Evidence& evidence, const Checks& blank) {
  return vary_headline_delay(apply, "max_q", evidence, blank);
}

}  // namespace

Claim claim() {
  return {
      .id = "formation-delay",
      .statement =
          "Every constraint on the heads' weights delays the learning of induction (copying from the context).",
      .rule = kRule,
      .headline = "max_q",
      .needs = {Runs{kGrid, kAllSeeds, kUntilSharp, kReadsFormation},
                replays(kGrid, kUntilSharp, kReadsFormation)},
      .judge = judge,
      .judge_printed = judge_printed,
      .charts = charts,
      .vary = vary,
      .headline_claim = true,
      .title = "Banning a pattern in the weights delays induction",
      .panel = Panel{"How much each ban slows induction", "times slower, with 95% intervals",
                     Panel::Scale::Ratios}};
}

}  // namespace qkspec::bench::claims::formation_delay
