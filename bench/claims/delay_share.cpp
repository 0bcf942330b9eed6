#include "bench/claims/delay_share.hpp"

#include <algorithm>
#include <cmath>

#include "bench/harness/seeds.hpp"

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

Needs arms_beside(const std::string& penalty) {
  return {
      .arms = {"ape free", "ape sym", "ape " + penalty, "rope free", "rope sym", "rope " + penalty},
      .interval = kFineInterval};
}

void check_against_midpoint(const Inputs& inputs, Checks& checks, const std::string& penalty,
                            bool late) {
  const auto arms = read_formation(inputs, checks);
  if (!all_ranked(arms)) return;
  for (const std::string positions : {"ape ", "rope "}) {
    const std::string name = positions + penalty;
    const Formation& arm = arms.at(name);
    const Formation& free = arms.at(positions + "free");
    const Formation& sym = arms.at(positions + "sym");
    const stats::Interval gap = from_midpoint(arm.summary(), free.summary(), sym.summary());
    if (positions == "ape ") {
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
