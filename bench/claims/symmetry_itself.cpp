// The paper gets symmetry from a penalty, which also loads the optimiser. Our tied arm is
// symmetric by construction, since its keys are its queries with every second column negated, and
// it has no penalty. If symmetry itself causes most of the delay, that arm must form nearer to the
// penalised runs than to the free ones.
#include <algorithm>

#include "bench/claims/shared/delay_share.hpp"

namespace qkspec::bench::claims::symmetry_itself {
namespace {

constexpr const char* kRule =
    "Symmetry must cost most of the delay even without a penalty: under ape, the 95% interval of tied − (free + sym)/2, in formation steps, is above 0, whether formation is read at ce_pred < 2.154 or < 0.5.";

constexpr train::Arm kControl = train::Arm::Tied;

void judge(const Evidence& evidence, Checks& checks) {
  if (const auto shares = check_against_midpoint(evidence, checks, kControl, Side::After))
    checks.finding(fmt::format(
        "built-in symmetry causes {} of the penalty's delay, or {} by a stricter test of learning",
        (*shares)[0], (*shares)[1]));
  for (const Positions positions : {Positions::Ape, Positions::Rope}) {
    const std::vector<Run> runs = evidence.runs({positions, kControl}, kFirstSeeds);
    if (runs.empty()) continue;
    const Run& longest = *std::ranges::max_element(runs, {}, &Run::last_step);
    checks.report(
        fmt::format("{} ce_pred at step {}", run_name(longest.recipe), longest.last_step()),
        longest[column::kCePred].back());
  }
}

}  // namespace

Claim claim() {
  return {.id = "symmetry-itself",
          .statement = "Does symmetry delay induction when it is built in, with no penalty?",
          .rule = kRule,
          .headline = "ape tied share of the delay",
          .needs = {Runs{arms_beside(kControl), kFirstSeeds, kUntilSharp, kReadsBothThresholds}},
          .judge = judge,
          .charts = [](const Evidence& evidence,
                       const Paper&) { return midpoint_charts(evidence, kControl); },
          .vary =
              [](const Evidence& evidence, const Checks& blank) {
                return vary_midpoint(evidence, blank, kControl, Side::After);
              },
          .question = true,
          .bears_on = "symmetry-slowdown"};
}

}  // namespace qkspec::bench::claims::symmetry_itself
