#include "bench/claims/shared/sensitivity.hpp"
#include "bench/claims/shared/training_rules.hpp"
#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"

namespace qkspec::bench::claims::symmetry_slowdown {
namespace {

constexpr const char* kRule =
    "§10. The ratio of mean formation steps, ape sym over ape free, must have a 95% interval "
    "above 1, and be the largest of the three constraints' ratios. If another is larger but "
    "their intervals overlap, that is undecided.";

struct Ratio {
  std::string name;
  Recipe arm;
  Recipe baseline;
  stats::Interval interval{};
  // A run that never formed makes its arm's mean a lower bound.
  bool may_be_larger = false;
  bool may_be_smaller = false;
};

std::vector<Ratio> ratios() {
  return {{"ratio", kApeSym, kApeFree},
          {"rope sym ratio", kRopeSym, kRopeFree},
          {"rope imag ratio", kRopeImag, kRopeFree}};
}

void check_ratios(const std::vector<Ratio>& all, Checks& checks) {
  const Ratio& main = all[0];
  checks.conclusion(
      "ape sym over ape free above 1 at 95%",
      unless_overturned(above(main.interval, 1), main.may_be_smaller, main.may_be_larger),
      main.interval.estimate);
  checks.report("ratio low", main.interval.low);
  checks.report("ratio high", main.interval.high);
  for (const Ratio& other : std::span(all).subspan(1)) {
    Decision larger;
    if (main.interval.estimate >= other.interval.estimate) larger = true;
    if (other.interval.low > main.interval.high) larger = false;
    checks.conclusion("a ratio no smaller than " + arm_name(other.arm) + "'s",
                      unless_overturned(larger, main.may_be_smaller || other.may_be_larger,
                                        main.may_be_larger || other.may_be_smaller),
                      other.interval.estimate);
  }
}

void judge(Evidence& evidence, Checks& checks) {
  const Formations arms = evidence.formation(kGrid);
  if (!arms.all_ranked()) return;
  std::vector<Ratio> all = ratios();
  for (Ratio& ratio : all) {
    ratio.interval =
        stats::ratio_interval(arms.of(ratio.arm).summary(), arms.of(ratio.baseline).summary());
    ratio.may_be_larger = arms.of(ratio.arm).unformed > 0;
    ratio.may_be_smaller = arms.of(ratio.baseline).unformed > 0;
    ratio_figure(checks, ratio.name, arms.of(ratio.arm), arms.of(ratio.baseline));
  }
  check_ratios(all, checks);
}

void judge_printed(Checks& checks) {
  std::vector<Ratio> all = ratios();
  for (Ratio& ratio : all) {
    ratio.interval = stats::ratio_interval(printed_formation(checks.paper(), ratio.arm),
                                           printed_formation(checks.paper(), ratio.baseline));
    checks.figure(ratio.name, ratio.interval.estimate);
  }
  check_ratios(all, checks);
}

Charts charts(Evidence& evidence) { return {run_curves(evidence, {kApeFree, kApeSym}, "ce_pred")}; }

std::vector<Sensitivity> vary(Evidence& evidence, const Checks& blank) {
  return vary_formation(judge, "ratio", evidence, blank);
}

}  // namespace

Claim claim() {
  return {.id = "symmetry-slowdown",
          .statement = "Forcing M symmetric slows learned-absolute models 2.9 times.",
          .rule = kRule,
          .headline = "ratio",
          .judge = judge,
          .judge_printed = judge_printed,
          .charts = charts,
          .vary = vary};
}

}  // namespace qkspec::bench::claims::symmetry_slowdown
