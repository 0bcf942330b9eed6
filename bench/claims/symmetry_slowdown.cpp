#include <algorithm>
#include <cmath>

#include "bench/claims/shared/training_rules.hpp"
#include "bench/report/charts.hpp"

namespace qkspec::bench::claims::symmetry_slowdown {
namespace {

constexpr const char* kRule =
    "§10. "
    "The ratio of mean formation steps, ape sym over ape free, must have a 95% interval above 1. "
    "It must be larger than the ratio of each other constraint: the 95% interval of the difference of their logs lies above 0. "
    "For new seeds, the printed 2.9 fails if it lies outside the interval, and passes only if the interval is also within 0.8 to 1.25 times 2.9.";

using stats::Interval;
using stats::Summary;

Ratio measured(const Formations& arms, const Recipe& slow, const Recipe& free) {
  return ratio_of(arms.of(slow), arms.of(free));
}

Ratio printed(const Checks& checks, const Recipe& slow, const Recipe& free) {
  return {printed_formation(checks.paper(), slow), printed_formation(checks.paper(), free)};
}

// On logs the four arms' relative errors add, and the fewest seeds give the degrees of freedom.
Interval log_difference(const Ratio& a, const Ratio& b) {
  double variance = 0;
  std::size_t seeds = SIZE_MAX;
  for (const Summary& arm : {a.slow, a.free, b.slow, b.free}) {
    variance += std::pow(arm.deviation / arm.mean, 2) / static_cast<double>(arm.count);
    seeds = std::min(seeds, arm.count);
  }
  return stats::mean_interval({std::log(a.interval().estimate / b.interval().estimate),
                               std::sqrt(variance * static_cast<double>(seeds)), seeds});
}

// Returns whether it is the largest of the three.
Decision check_conclusion(Checks& checks, const Ratio& main, const Ratio& rope_sym,
                          const Ratio& rope_imag) {
  const Interval interval = main.interval();
  checks.conclusion("ape sym over ape free above 1 at 95%",
                    unless_overturned(above(interval, 1), main.may_be_smaller, main.may_be_larger),
                    interval);
  checks.report("ratio low", interval.low);
  checks.report("ratio high", interval.high);
  Decision largest = kHolds;
  for (const auto& [name, other] : {std::pair{"rope sym", rope_sym}, {"rope imag", rope_imag}}) {
    const Interval gap = log_difference(main, other);
    const Decision larger =
        unless_overturned(above(gap, 0), main.may_be_smaller || other.may_be_larger,
                          main.may_be_larger || other.may_be_smaller);
    checks.conclusion(fmt::format("a log ratio larger than {}'s at 95%", name), larger, gap);
    largest = both(largest, larger);
  }
  return largest;
}

// A wide interval holds almost any figure, so it cannot buy a pass.
Decision agrees(const Ratio& ratio, double figure) {
  const Interval interval = ratio.interval();
  if (interval.high < figure) return ratio.may_be_larger ? kUndecided : kFails;
  if (interval.low > figure) return ratio.may_be_smaller ? kUndecided : kFails;
  const bool narrow = interval.low >= 0.8 * figure && interval.high <= 1.25 * figure;
  return narrow && !ratio.may_be_larger && !ratio.may_be_smaller ? kHolds : kUndecided;
}

void plot(Checks& checks, const Ratio& ratio, const std::string& row) {
  const Interval interval = ratio.interval();
  if (ratio.may_be_smaller) return;  // an unformed free run leaves nothing to show
  checks.plot(ratio.may_be_larger
                  ? Plotted{.row = row, .value = interval.estimate, .glyph = Glyph::LowerBound}
                  : Plotted{row, interval.estimate, interval.low, interval.high});
}

void apply(const Evidence& evidence, Checks& checks, const schema::FormationRule& rule) {
  const auto formed = formations(evidence, checks, kGrid, rule);
  if (!formed) return;
  const Formations& arms = *formed;
  const Ratio main = measured(arms, kApeSym, kApeFree);
  const Interval interval = main.interval();
  const double papers = checks.printed("ratio").value;
  checks.figure_over_seeds("ratio", interval.estimate, agrees(main, papers));
  checks.within(interval);
  checks.report("ratio that the paper's five seeds allow",
                printed(checks, kApeSym, kApeFree).interval());
  ratio_figure(checks, "rope sym ratio", arms.of(kRopeSym), arms.of(kRopeFree));
  ratio_figure(checks, "rope imag ratio", arms.of(kRopeImag), arms.of(kRopeFree));
  const Decision largest = check_conclusion(checks, main, measured(arms, kRopeSym, kRopeFree),
                                            measured(arms, kRopeImag, kRopeFree));
  const std::string seeds = fmt::format("{} {}seeds", std::min(main.slow.count, main.free.count),
                                        checks.on_own_evidence() ? "new " : "");
  const char* bound = main.may_be_larger ? "at least " : "";
  const std::string found = fmt::format("{}{:.1f}× on {}", bound, interval.estimate, seeds);
  const bool slower_by_another = interval.low > 1 && agrees(main, papers) == kFails;
  const char* how = interval.estimate < papers ? ", so slower, but by less" : ", so slower still";
  checks.cell(slower_by_another ? found + how : found);
  checks.finding(fmt::format("it is {}, with a 95% interval of {:.1f}× to {:.1f}×{}", found,
                             interval.low, interval.high,
                             largest == kHolds ? "" : "; it is not clearly the largest slowdown"));
  plot(checks, main,
       checks.on_own_evidence()                    ? seeds
       : checks.evidence() == EvidenceKind::Replay ? "its runs, replayed"
                                                   : "the paper");
}

void judge(const Evidence& evidence, Checks& checks) {
  apply(evidence.with_live_runs(), checks, schema::kPaperFormation);
}

void judge_printed(Checks& checks) {
  const std::array ratios{printed(checks, kApeSym, kApeFree), printed(checks, kRopeSym, kRopeFree),
                          printed(checks, kRopeImag, kRopeFree)};
  const std::array names{"ratio", "rope sym ratio", "rope imag ratio"};
  for (std::size_t i = 0; i < ratios.size(); ++i) {
    checks.figure(names[i], ratios[i].interval().estimate);
    checks.within(ratios[i].interval());
  }
  check_conclusion(checks, ratios[0], ratios[1], ratios[2]);
  plot(checks, ratios[0], "the paper");
}

Charts charts(const Evidence& evidence, const Paper& paper) {
  const std::vector<Run> runs = evidence.runs(std::array{kApeFree, kApeSym});
  Chart chart =
      run_curves(runs, column::kCePred,
                 "The loss drops when induction forms. "
                 "The upright lines are the paper's mean formation steps, whose ratio is its 2.9.",
                 evidence.originals_of(runs));
  for (const Recipe& arm : {kApeFree, kApeSym})
    chart.traces.push_back(
        {"the paper's means", Mark::Rule, kInk, {printed_formation(paper, arm).mean}});
  return {chart};
}

}  // namespace

Claim claim() {
  return {
      .id = "symmetry-slowdown",
      .statement = "Forcing the heads' weights to be symmetric slows learning 2.9×.",
      .rule = kRule,
      .headline = "ratio",
      .needs = {Runs{kGrid, kAllSeeds, kUntilSharp, kReadsFormation},
                replays(kGrid, kUntilSharp,
                        {.until = schema::kPaperFormation, .live = true, .with_authors = true})},
      .judge = judge,
      .judge_printed = judge_printed,
      .charts = charts,
      .vary = [](const Evidence& evidence,
                 const Checks& blank) { return vary_formation(apply, "ratio", evidence, blank); },
      .headline_claim = true,
      .title = "Forcing the weights to be symmetric slows induction 2.9×"};
}

}  // namespace qkspec::bench::claims::symmetry_slowdown
