#include "bench/claims/delay_share.hpp"
#include "bench/harness/figures.hpp"

namespace qkspec::bench::claims {
namespace {

constexpr const char* kRule =
    "Symmetry must cost most of the delay even without a penalty: under ape, the 95% interval "
    "of tied − (free + sym)/2, in formation steps, is above 0.";

void judge(const Inputs& inputs, Checks& checks) {
  check_against_midpoint(inputs, checks, "tied", true);
}

}  // namespace

Claim symmetry_itself() {
  return {.id = "symmetry-itself",
          .statement = "Does symmetry delay induction when it is built in, with no penalty?",
          .rule = kRule,
          .headline = "ape tied share of the delay",
          .needs = arms_beside("tied"),
          .remedy = kNeedsControls,
          .judge = judge,
          .figures = formation_by_arm,
          .question = true};
}

}  // namespace qkspec::bench::claims
