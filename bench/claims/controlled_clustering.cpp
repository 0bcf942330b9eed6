// The paper's seven models differ in much else than their positions. Its small models on the made-
// up task differ in nothing else, so we look for the fingerprint there: 500 steps after formation,
// the best previous-token head must rank higher by D_head under RoPE than under learned positions.
// Seeds 0–4 suggested the rule, so only seeds 5–14 count. ALiBi is only reported, since its slopes
// allow no previous-token head.
#include <fmt/ranges.h>

#include <cmath>
#include <map>

#include "bench/claims/shared/training_rules.hpp"
#include "bench/report/charts.hpp"
#include "stats/describe.hpp"
#include "stats/permutation.hpp"

namespace qkspec::bench::claims::controlled_clustering {
namespace {

constexpr const char* kRule =
    "On seeds 5–14, 500 steps after formation, the best prev head must have a higher D_head percentile in rope free than in ape free, by a one-sided exact permutation test at p < 0.05. "
    "Seeds 0–4 suggested this rule, and so do not count. "
    "A run with no head of prev ≥ 0.25 is named, and left out.";

using stats::Alternative;

const Recipe kAlibiFree{Positions::Alibi, train::Arm::Free};
constexpr Seeds kLaterSeeds{kPaperSeeds, kAllSeeds.last};

// The evaluation at which a run's heads are read.
using When = std::function<std::optional<std::size_t>(const Run&)>;

std::optional<std::size_t> settled(const Run& run) { return run.settled_row(); }

// Most runs have their heads only every 100 steps, so this takes the next evaluation that has them.
When after_formation(double steps) {
  return [=](const Run& run) {
    auto row = run.settled_row(steps);
    while (row && *row + 1 < run.table->rows() && std::isnan(run.of_head(column::kPrev, 0)[*row]))
      ++*row;
    return row;
  };
}

When at_step(double step) {
  return [=](const Run& run) {
    return first_where(run["step"], [=](double at) { return at == step; });
  };
}

// Why a run has no best head.
enum class LeftOut { Unmeasured, NoSuchHead };
constexpr Names<LeftOut, 2> kLeftOut{
    "reason",
    {"with no measures of heads 500 steps after formation", "with no previous-token head"}};

// Each has a value a run.
struct BestHeads {
  std::vector<double> prev;
  std::vector<double> d_head;
  std::vector<double> percentile;
  std::map<LeftOut, std::vector<std::uint64_t>> left_out;  // seeds, by reason
};

BestHeads best_heads(const std::vector<Run>& runs, const When& when = settled) {
  BestHeads best;
  for (const Run& run : runs) {
    const auto row = when(run);
    if (!row || std::isnan(stats::sum(run.heads_at(column::kPrev, *row)) +
                           stats::sum(run.heads_at(column::kDHead, *row)))) {
      best.left_out[LeftOut::Unmeasured].push_back(run.recipe.seed);
      continue;
    }
    const std::size_t head = schema::ranked_by(run.heads_at(column::kPrev, *row))[0];
    if (run.heads_at(column::kPrev, *row)[head] < schema::kLeastAttention) {
      best.left_out[LeftOut::NoSuchHead].push_back(run.recipe.seed);
      continue;
    }
    best.prev.push_back(run.heads_at(column::kPrev, *row)[head]);
    best.d_head.push_back(run.heads_at(column::kDHead, *row)[head]);
    best.percentile.push_back(schema::percentiles(run.heads_at(column::kDHead, *row))[head]);
  }
  return best;
}

std::vector<Run> of_author(const Evidence& evidence, const Recipe& arm) {
  std::vector<Run> runs = evidence.authors_runs;
  std::erase_if(runs, [&](const Run& run) { return run.recipe.positions != arm.positions; });
  return runs;
}

double p_of(const std::vector<double>& a, const std::vector<double>& b) {
  return stats::permutation_test(a, b, Alternative::Greater).p;
}

void report_both(Checks& checks, const std::string& on, const BestHeads& rope,
                 const BestHeads& ape) {
  if (rope.prev.empty() || ape.prev.empty()) return;
  for (const auto& [name, measure] : {std::pair{"D_head percentile", &BestHeads::percentile},
                                      {column::kDHead, &BestHeads::d_head}}) {
    checks.report(fmt::format("rope free {}{}", name, on), stats::mean(rope.*measure));
    checks.report(fmt::format("ape free {}{}", name, on), stats::mean(ape.*measure));
    checks.report(fmt::format("ape free {} p{}", name, on), p_of(rope.*measure, ape.*measure));
  }
}

constexpr const char* kHigher = "a higher D_head percentile than ape free with p < 0.05";

// Returns the p, or NaN if there is no run to compare.
double apply(const Evidence& evidence, Checks& checks, const When& when = settled,
             std::vector<double> BestHeads::*measure = &BestHeads::percentile) {
  const std::vector<double> rope = best_heads(evidence.runs(kRopeFree, kLaterSeeds), when).*measure;
  const std::vector<double> ape = best_heads(evidence.runs(kApeFree, kLaterSeeds), when).*measure;
  if (rope.empty() || ape.empty()) {
    checks.conclusion(std::string(kHigher) + ", with no run to compare", kUndecided, 0);
    return kMissing;
  }
  const double p = p_of(rope, ape);
  checks.conclusion(kHigher, significant(p, p < kLevel ? 1 : p_of(ape, rope)), p);
  return p;
}

void judge(const Evidence& evidence, Checks& checks) {
  const BestHeads rope = best_heads(evidence.runs(kRopeFree, kLaterSeeds));
  const BestHeads ape = best_heads(evidence.runs(kApeFree, kLaterSeeds));
  const BestHeads alibi = best_heads(evidence.runs(kAlibiFree, kFirstSeeds));
  const BestHeads first_rope = best_heads(evidence.runs(kRopeFree, kFirstSeeds));
  const BestHeads first_ape = best_heads(evidence.runs(kApeFree, kFirstSeeds));
  for (const auto& [arm, heads] :
       {std::pair{"rope free", &rope}, {"ape free", &ape}, {"alibi free", &alibi}}) {
    for (const auto& [reason, seeds] : heads->left_out) {
      const std::string what = fmt::format("{} seed{} {}, {}", arm, seeds.size() > 1 ? "s" : "",
                                           fmt::join(seeds, ", "), kLeftOut.of(reason));
      // ALiBi's slopes allow no previous-token head, so the user need not be told.
      heads == &alibi ? checks.note("left out: " + what) : checks.left_out(what);
      if (heads != &alibi && reason == LeftOut::Unmeasured) checks.missing(what);
    }
  }
  const double p = apply(evidence, checks);
  if (std::isnan(p)) return;
  checks.finding(fmt::format(
      "the previous-token head's rank by rotation is {:.2f} with RoPE and {:.2f} without, p = {:.2g}; "
      "its rotation itself is {:.2f} with RoPE and {:.2f} without",
      stats::mean(rope.percentile), stats::mean(ape.percentile), p, stats::mean(rope.d_head),
      stats::mean(ape.d_head)));
  report_both(checks, "", rope, ape);
  report_both(checks, ", seeds 0–4", first_rope, first_ape);
  for (const double step : {1500, 6000})
    report_both(checks, fmt::format(", the author's runs at step {}", step),
                best_heads(of_author(evidence, kRopeFree), at_step(step)),
                best_heads(of_author(evidence, kApeFree), at_step(step)));
  if (!alibi.prev.empty())
    checks.report("alibi free D_head percentile", stats::mean(alibi.percentile));
}

Sensitivities vary(const Evidence& evidence, const Checks& blank) {
  const auto choice = [&](const std::string& label, const When& when, auto measure) {
    return try_rule(
        label, [&](Checks& checks) { apply(evidence, checks, when, measure); }, kHigher, blank);
  };
  Sensitivity times{"the time", "the rule", "p"};
  for (std::size_t steps = 0; steps <= kSettlingSteps; steps += 100)
    times.choices.push_back(choice(fmt::format("formation + {} steps", steps),
                                   after_formation(static_cast<double>(steps)),
                                   &BestHeads::percentile));
  const auto usual = [](const Evidence& on, Checks& checks) { apply(on, checks); };
  return {{"the statistic",
           "the rule",
           "p",
           {choice("the head's rank", settled, &BestHeads::percentile),
            choice("the head's own rotation", settled, &BestHeads::d_head)}},
          times,
          omit_each_seed(usual, kHigher, evidence, blank, kLaterSeeds)};
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  Chart chart{"The best previous-token head, a point a seed",
              {describe_column(column::kDHead)},
              {"its percentile among the 8 heads"}};
  for (const Recipe& arm : {kApeFree, kRopeFree}) {
    const BestHeads best = best_heads(evidence.runs(arm, kLaterSeeds));
    chart.traces.push_back(
        {plain_name(arm), Mark::Points, style_of(arm), best.d_head, best.percentile});
  }
  chart.caption =
      "The rule asks whether the RoPE points lie higher. "
      "Whether they also lie further right says if the head itself is more rotational, or only the model's other heads less so.";
  return {chart};
}

}  // namespace

Claim claim() {
  return {
      .id = "controlled-clustering",
      .statement = "Does the fingerprint appear in models that differ only in their positions?",
      .rule = kRule,
      .headline = "ape free D_head percentile p",
      .needs = {Runs{
                    {kRopeFree, kApeFree}, kLaterSeeds, kUntilSettled, {.interval = kFineInterval}},
                Runs{{kAlibiFree}, kFirstSeeds, kUntilSharp, {.optional = true}},
                Runs{{kRopeFree, kApeFree},
                     kFirstSeeds,
                     kUntilSettled,
                     {.optional = true, .with_authors = true}}},
      .judge = judge,
      .charts = charts,
      .vary = vary,
      .question = true,
      .bears_on = "clustering"};
}

}  // namespace qkspec::bench::claims::controlled_clustering
