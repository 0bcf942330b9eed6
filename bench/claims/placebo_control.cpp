#include "bench/claims/shared/delay_share.hpp"

namespace qkspec::bench::claims::placebo_control {
namespace {

constexpr const char* kRule =
    "Most of the delay must be specific to symmetry: under ape, the 95% interval of placebo − (free + sym)/2, in formation steps, is below 0, whether formation is read at ce_pred < 2.154 or < 0.5.";

void judge(Evidence& evidence, Checks& checks) {
  check_against_midpoint(evidence, checks, train::Arm::Placebo, false);
}

}  // namespace

Claim claim() {
  return {.id = "placebo-control",
          .statement = "Is the delay due to symmetry, and not to any penalty of that weight?",
          .rule = kRule,
          .headline = "ape placebo share of the delay",
          .judge = judge,
          .charts = [](Evidence& evidence,
                       const Paper&) { return midpoint_charts(evidence, train::Arm::Placebo); },
          .question = true,
          .bears_on = "symmetry-slowdown"};
}

}  // namespace qkspec::bench::claims::placebo_control
