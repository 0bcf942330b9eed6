#include "bench/claims/shared/delay_share.hpp"

#include <algorithm>
#include <cmath>

#include "bench/report/charts.hpp"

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
  return fmt::format("{:.0f}{}", arm.summary().mean, arm.unformed() > 0 ? " or later" : "");
}

}  // namespace

Arms arms_beside(train::Arm control) {
  return {kApeFree,  kApeSym,  {Positions::Ape, control},
          kRopeFree, kRopeSym, {Positions::Rope, control}};
}

std::optional<std::array<std::string, 2>> check_against_midpoint(const Evidence& evidence,
                                                                 Checks& checks, train::Arm control,
                                                                 Side side, Thresholds thresholds) {
  const bool late = side == Side::After;
  Labels shares;
  const auto read = [&](const Formations& arms, const Threshold& at) {
    Reading reading{};
    for (const Positions positions : {Positions::Ape, Positions::Rope}) {
      const Formation arm = arms.of({positions, control});
      const Formation free = arms.of({positions, train::Arm::Free});
      const Formation sym = arms.of({positions, train::Arm::Sym});
      const std::string name = arm_name(arm.arm);
      const stats::Interval gap = from_midpoint(arm.summary(), free.summary(), sym.summary());
      const double base = free.summary().mean;
      const double share = (arm.summary().mean - base) / (sym.summary().mean - base);
      checks.report(fmt::format("{} from the midpoint{}", name, at.ending), gap);
      checks.report(fmt::format("{} share of the delay{}", name, at.ending), share);
      checks.report(fmt::format("{} over free{}", name, at.ending),
                    stats::ratio_interval(arm.summary(), free.summary()));
      if (positions != Positions::Ape) continue;
      const Decision after = unless_overturned(above(gap, 0), free.unformed() + sym.unformed() > 0,
                                               arm.unformed() > 0);
      reading = {after ? *after == late : after, gap.estimate};
      shares.push_back(free.unformed() + sym.unformed() > 0
                           ? "an unknown share"
                           : fmt::format("{}{:.0f}%", arm.unformed() > 0 ? "over " : "",
                                         std::floor(100 * share + (arm.unformed() > 0 ? 0 : 0.5))));
      if (at.is_papers())
        checks.note(fmt::format("on average {} forms at step {}, ape free at {} and ape sym at {}",
                                name, mean_step(arm), mean_step(free), mean_step(sym)));
    }
    return reading;
  };
  at_each_threshold(evidence, checks, arms_beside(control), thresholds,
                    fmt::format("ape {} {} the midpoint of free and sym at 95%",
                                train::kArms.of(control), late ? "after" : "before"),
                    read);
  if (shares.size() < kThresholds.size()) return std::nullopt;
  return std::array{shares[0], shares[1]};
}

Sensitivities vary_midpoint(const Evidence& evidence, const Checks& blank, train::Arm control,
                            Side side) {
  const auto rule = [=](const Evidence& on, Checks& checks, Thresholds thresholds) {
    check_against_midpoint(on, checks, control, side, thresholds);
  };
  return vary_delay(rule, arm_name(Recipe{Positions::Ape, control}) + " share of the delay",
                    evidence, blank);
}

Charts midpoint_charts(const Evidence& evidence, train::Arm control) {
  const std::vector<Run> runs = evidence.runs(arms_beside(control));
  Charts charts;
  for (const auto& [rule, ending] : kThresholds) {
    charts.push_back(formation_by_arm(runs, rule));
    charts.back().caption = fmt::format(
        "Further right is slower learning. "
        "See whether the row “{}” lies nearer to the unconstrained runs or to those kept symmetric.",
        plain_name(Recipe{Positions::Ape, control}));
  }
  return charts;
}

}  // namespace qkspec::bench::claims
