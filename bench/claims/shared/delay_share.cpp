#include "bench/claims/shared/delay_share.hpp"

#include <algorithm>
#include <cmath>

#include "bench/claims/shared/training_rules.hpp"

namespace qkspec::bench::claims {
namespace {

using stats::Summary;

// The arms' errors add, and the fewest seeds give the degrees of freedom.
stats::Interval from_midpoint(Summary arm, Summary free, Summary sym) {
  const auto variance = [](Summary s) {
    return s.deviation * s.deviation / static_cast<double>(s.count);
  };
  const std::size_t count = std::min({arm.count, free.count, sym.count});
  const double error = std::sqrt(variance(arm) + (variance(free) + variance(sym)) / 4);
  return stats::mean_interval({arm.mean - (free.mean + sym.mean) / 2,
                               error * std::sqrt(static_cast<double>(count)), count});
}

std::string mean_step(const Formation& arm) {
  return fmt::format("{:.0f}{}", arm.summary().mean, arm.unformed > 0 ? " or later" : "");
}

}  // namespace

std::vector<Recipe> arms_beside(toy::Arm control) {
  return {kApeFree,  kApeSym,  {Positions::Ape, control},
          kRopeFree, kRopeSym, {Positions::Rope, control}};
}

void check_against_midpoint(Evidence& evidence, Checks& checks, toy::Arm control, bool late) {
  const Formations arms =
      evidence.formation(arms_beside(control), toy::FormationRule{kFineInterval});
  if (!arms.all_ranked()) return;
  for (const Positions positions : {Positions::Ape, Positions::Rope}) {
    const Formation& arm = arms.of({positions, control});
    const Formation& free = arms.of({positions, toy::Arm::Free});
    const Formation& sym = arms.of({positions, toy::Arm::Sym});
    const std::string name = arm_name(arm.arm);
    const stats::Interval gap = from_midpoint(arm.summary(), free.summary(), sym.summary());
    if (positions == Positions::Ape) {
      const Decision after =
          unless_overturned(above(gap, 0), free.unformed + sym.unformed > 0, arm.unformed > 0);
      checks.conclusion(
          fmt::format("{} {} the midpoint of free and sym at 95%", name, late ? "after" : "before"),
          after ? *after == late : after, gap.estimate);
      checks.note(fmt::format("on average {} forms at step {}, ape free at {} and ape sym at {}",
                              name, mean_step(arm), mean_step(free), mean_step(sym)));
    }
    const double base = free.summary().mean;
    checks.report(name + " from the midpoint, low", gap.low);
    checks.report(name + " from the midpoint, high", gap.high);
    checks.report(name + " share of the delay",
                  (arm.summary().mean - base) / (sym.summary().mean - base));
    checks.report(name + " over free", arm.summary().mean / base);
  }
}

}  // namespace qkspec::bench::claims
