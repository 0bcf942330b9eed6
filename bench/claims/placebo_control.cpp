#include "bench/claims/delay_share.hpp"
#include "bench/harness/figures.hpp"

namespace qkspec::bench::claims {
namespace {

constexpr const char* kRule =
    "Most of the delay must be specific to symmetry: under ape, the 95% interval of placebo − "
    "(free + sym)/2, in formation steps, is below 0.";

void judge(const Inputs& inputs, Checks& checks) {
  check_against_midpoint(inputs, checks, "placebo", false);
}

}  // namespace

Claim placebo_control() {
  return {.id = "placebo-control",
          .statement = "Is the delay due to symmetry, and not to any penalty of that weight?",
          .rule = kRule,
          .headline = "ape placebo share of the delay",
          .needs = arms_beside("placebo"),
          .remedy = kNeedsControls,
          .judge = judge,
          .figures = formation_by_arm,
          .question = true};
}

}  // namespace qkspec::bench::claims
