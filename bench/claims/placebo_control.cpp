// A penalty might slow learning just by being a penalty. Our placebo has the form and the weight
// of the symmetry penalty, but a fixed random rotation of the keys takes the symmetry out of it.
// If the delay is specific to symmetry, the placebo must form nearer to the free runs than to the
// symmetric ones. It is no matched control, since it also hinders a head from matching like with
// like, so a No shows only that another penalty can be slower.
#include "bench/claims/shared/delay_share.hpp"

namespace qkspec::bench::claims::placebo_control {
namespace {

constexpr const char* kRule =
    "Most of the delay must be specific to symmetry: under ape, the 95% interval of placebo − (free + sym)/2, in formation steps, is below 0, whether formation is read at ce_pred < 2.154 or < 0.5.";

constexpr train::Arm kControl = train::Arm::Placebo;

void judge(const Evidence& evidence, Checks& checks) {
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
