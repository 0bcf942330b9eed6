#include "bench/claims/shared/delay_share.hpp"
#include "bench/report/charts.hpp"

namespace qkspec::bench::claims::symmetry_itself {
namespace {

constexpr const char* kRule =
    "Symmetry must cost most of the delay even without a penalty: under ape, the 95% interval "
    "of tied − (free + sym)/2, in formation steps, is above 0.";

void judge(Evidence& evidence, Checks& checks) {
  check_against_midpoint(evidence, checks, toy::Arm::Tied, true);
}

}  // namespace

Claim claim() {
  return {.id = "symmetry-itself",
          .statement = "Does symmetry delay induction when it is built in, with no penalty?",
          .rule = kRule,
          .headline = "ape tied share of the delay",
          .judge = judge,
          .charts =
              [](Evidence& evidence) {
                return formation_by_arm(evidence, arms_beside(toy::Arm::Tied), {kFineInterval});
              },
          .question = true};
}

}  // namespace qkspec::bench::claims::symmetry_itself
