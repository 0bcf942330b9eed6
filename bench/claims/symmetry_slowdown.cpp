#include "bench/harness/claim.hpp"
#include "bench/harness/figures.hpp"
#include "bench/harness/seeds.hpp"
#include "bench/harness/sensitivity.hpp"

namespace qkspec::bench::claims {
namespace {

constexpr const char* kRule =
    "§10. The ratio of mean formation steps, ape sym over ape free, must have a 95% interval "
    "above 1, and be the largest of the three constraints' ratios. If another is larger but "
    "their intervals overlap, that is undecided.";

struct Ratio {
  std::string name;
  std::string arm;
  std::string baseline;
  stats::Interval interval{};
  // A run that never formed makes its arm's mean a lower bound.
  bool may_be_larger = false;
  bool may_be_smaller = false;
};

std::vector<Ratio> ratios() {
  return {{"ratio", "ape sym", "ape free"},
          {"rope sym ratio", "rope sym", "rope free"},
          {"rope imag ratio", "rope imag", "rope free"}};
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
    checks.conclusion("a ratio no smaller than " + other.arm + "'s",
                      unless_overturned(larger, main.may_be_smaller || other.may_be_larger,
                                        main.may_be_larger || other.may_be_smaller),
                      other.interval.estimate);
  }
}

void judge(const Inputs& inputs, Checks& checks) {
  const auto arms = read_formation(inputs, checks);
  if (!all_ranked(arms)) return;
  std::vector<Ratio> all = ratios();
  for (Ratio& ratio : all) {
    ratio.interval =
        stats::ratio_interval(arms.at(ratio.arm).summary(), arms.at(ratio.baseline).summary());
    ratio.may_be_larger = arms.at(ratio.arm).unformed > 0;
    ratio.may_be_smaller = arms.at(ratio.baseline).unformed > 0;
    ratio_figure(checks, inputs, ratio.name, ratio.arm, ratio.baseline, arms);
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

Figures figures(const Inputs& inputs) {
  return {run_curves(inputs, {"ape free", "ape sym"}, "ce_pred")};
}

std::vector<Sensitivity> vary(const Inputs& inputs, const Checks& blank) {
  return vary_formation(judge, "ratio", inputs, blank);
}

}  // namespace

Claim symmetry_slowdown() {
  return {.id = "symmetry-slowdown",
          .statement = "Forcing M symmetric slows learned-absolute models 2.9 times.",
          .rule = kRule,
          .headline = "ratio",
          .needs = {.arms = grid_arms(), .formation = true},
          .remedy = kNeedsGrid,
          .judge = judge,
          .judge_printed = judge_printed,
          .figures = figures,
          .vary = vary};
}

}  // namespace qkspec::bench::claims
