// The paper's headline figure (§10) is that a model with learned positions takes 2.9 times as long
// to form induction when its query-key matrices are kept symmetric. We divide the mean formation
// steps of the two arms, with Student's interval on logs. The ratio must lie above 1, and above
// the ratios of the other two bans. The printed 2.9 is itself an estimate from five seeds, so our
// new seeds are compared with it with the errors of both counted.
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
    "For new seeds, the printed 2.9 fails if Welch's 95% interval of log(ours/printed), with the errors of both, excludes 0. "
    "It passes if that holds 0, and our own interval reaches no further than a factor of 1.25 from our estimate. "
    "This last part was changed after its result was known: it once took 2.9 for exact, and that check is still reported.";

using stats::Interval;
using stats::Summary;

Ratio measured(const Formations& arms, const Recipe& slow, const Recipe& free) {
  return ratio_of(arms.of(slow), arms.of(free));
}

Ratio printed(const Checks& checks, const Recipe& slow, const Recipe& free) {
  return {printed_formation(checks.paper(), slow), printed_formation(checks.paper(), free)};
}

// A ratio's variance on logs, which is the sum of its arms' squared relative errors.
double log_variance(const Ratio& ratio) {
  const auto of = [](const Summary& arm) {
    return std::pow(arm.deviation / arm.mean, 2) / static_cast<double>(arm.count);
  };
  return of(ratio.slow) + of(ratio.free);
}

std::size_t seeds_of(const Ratio& ratio) { return std::min(ratio.slow.count, ratio.free.count); }

// The fewest seeds give the degrees of freedom.
Interval log_difference(const Ratio& a, const Ratio& b) {
  const double variance = log_variance(a) + log_variance(b);
  const std::size_t seeds = std::min(seeds_of(a), seeds_of(b));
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

// Ours over the paper's, with the errors of both.
Interval over_papers(const Ratio& ours, const Ratio& papers) {
  const auto on_logs = [](const Ratio& ratio) {
    const auto seeds = static_cast<double>(seeds_of(ratio));
    return Summary{std::log(ratio.interval().estimate), std::sqrt(log_variance(ratio) * seeds),
                   seeds_of(ratio)};
  };
  const Interval gap = stats::difference_interval(on_logs(ours), on_logs(papers));
  return {std::exp(gap.estimate), std::exp(gap.low), std::exp(gap.high), gap.method};
}

// A wide interval holds almost any figure, so it cannot buy a pass.
Decision agrees(const Ratio& ours, const Ratio& papers) {
  const Interval both = over_papers(ours, papers);
  if (both.high < 1) return ours.may_be_larger ? kUndecided : kFails;
  if (both.low > 1) return ours.may_be_smaller ? kUndecided : kFails;
  const bool narrow = ours.shown().high <= 1.25 * ours.shown().estimate;
  return narrow ? kHolds : kUndecided;
}

constexpr const char* kRow = "the paper's task and gradient";

void apply(const Evidence& evidence, Checks& checks, Thresholds thresholds) {
  const auto formed = formations(evidence, checks, kGrid, thresholds[0].rule);
  if (!formed) return;
  const Formations& arms = *formed;
  const Ratio main = measured(arms, kApeSym, kApeFree);
  const Interval interval = main.interval();
  const Ratio papers = printed(checks, kApeSym, kApeFree);
  checks.figure_over_seeds("ratio", interval.estimate, agrees(main, papers));
  checks.within(interval);
  checks.report("ratio that the paper's five seeds allow", papers.interval());
  if (checks.on_own_evidence()) {
    const double exact = checks.printed("ratio").value;
    checks.report("ours over the printed ratio", over_papers(main, papers));
    checks.report("former rule: 1 if our interval holds the printed ratio",
                  interval.low <= exact && exact <= interval.high ? 1 : 0);
    checks.note(
        "the rule for the ratio was changed after its result was known, to count the paper's error");
  }
  ratio_figure(checks, "rope sym ratio", arms.of(kRopeSym), arms.of(kRopeFree));
  ratio_figure(checks, "rope imag ratio", arms.of(kRopeImag), arms.of(kRopeFree));
  const Decision largest = check_conclusion(checks, main, measured(arms, kRopeSym, kRopeFree),
                                            measured(arms, kRopeImag, kRopeFree));
  const std::string found = fmt::format("{} on {} {}seeds", main.words(), seeds_of(main),
                                        checks.on_own_evidence() ? "new " : "");
  const Decision agreement = checks.on_own_evidence() ? agrees(main, papers) : kUndecided;
  const bool less = interval.estimate < papers.interval().estimate;
  checks.in_brief(agreement == kHolds ? found + ", within the paper's error"
                  : agreement == kUndecided || interval.low <= 1 ? found
                  : less ? found + ", so slower, but by less"
                         : found + ", so slower still");
  const Interval shown = main.shown();
  checks.finding(fmt::format(
      "it is {}{}{}", found,
      std::isnan(shown.low)
          ? ""
          : fmt::format(", with a 95% interval of {:.1f}× to {:.1f}×", shown.low, shown.high),
      largest == kHolds ? "" : "; it is not clearly the largest slowdown"));
  if (checks.evidence() != EvidenceKind::Replay) plot_ratio(checks, kRow, main);
}

void judge(const Evidence& evidence, Checks& checks) {
  apply(evidence.with_live_runs(), checks, kPapersThreshold);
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
  plot_ratio(checks, kRow, ratios[0]);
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
      .statement =
          "With learned positions, forcing the heads' weights to be symmetric slows learning 2.9×.",
      .rule = kRule,
      .headline = "ratio",
      .needs = {Runs{kGrid, kAllSeeds, kUntilSharp, kReadsFormation},
                replays(kGrid, kUntilSharp,
                        {.until = schema::kPaperFormation, .live = true, .with_authors = true})},
      .judge = judge,
      .judge_printed = judge_printed,
      .charts = charts,
      .vary =
          [](const Evidence& evidence, const Checks& blank) {
            return vary_headline_delay(apply, "ratio", evidence, blank);
          },
      .headline_claim = true,
      .title = "Forcing the weights to be symmetric slows induction 2.9×",
      .panel = Panel{"The slowdown by symmetry, for each gradient",
                     "times slower, with 95% intervals", Panel::Scale::Ratios}};
}

}  // namespace qkspec::bench::claims::symmetry_slowdown
