#include "bench/claims/shared/delay_share.hpp"

namespace qkspec::bench::claims::placebo_control {
namespace {

constexpr const char* kRule =
    "Most of the delay must be specific to symmetry: under ape, the 95% interval of placebo − (free + sym)/2, in formation steps, is below 0, whether formation is read at ce_pred < 2.154 or < 0.5.";

constexpr train::Arm kControl = train::Arm::Placebo;

void judge(const Evidence& evidence, Checks& checks) {
  // The placebo also hinders plain self-matching, so it shows only that a penalty can be slower.
  checks.meaning(Outcome::Unsupported, Bearing::Open);
  if (const auto shares = check_against_midpoint(evidence, checks, kControl, Side::Before))
    checks.finding(fmt::format(
        "a placebo penalty causes {} of the symmetry penalty's delay, or {} by a stricter test of learning; but it is no matched control",
        (*shares)[0], (*shares)[1]));
}

}  // namespace

Claim claim() {
  return {.id = "placebo-control",
          .statement = "Is the delay due to symmetry, and not to any penalty of that weight?",
          .rule = kRule,
          .headline = "ape placebo share of the delay",
          .needs = {Runs{arms_beside(kControl), kFirstSeeds, kUntilSharp, kReadsBothThresholds}},
          .judge = judge,
          .charts = [](const Evidence& evidence,
                       const Paper&) { return midpoint_charts(evidence, kControl); },
          .vary =
              [](const Evidence& evidence, const Checks& blank) {
                return vary_midpoint(evidence, blank, kControl, Side::Before);
              },
          .question = true,
          .bears_on = "symmetry-slowdown"};
}

}  // namespace qkspec::bench::claims::placebo_control
