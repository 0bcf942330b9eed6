#include "bench/compare/contrast.hpp"

#include <algorithm>
#include <cmath>

#include "bench/compare/varied_arms.hpp"
#include "stats/adjust.hpp"
#include "stats/describe.hpp"
#include "stats/paired.hpp"

namespace qkspec::bench {
namespace {

stats::Interval geometric_interval(const std::vector<double>& logs) {
  const stats::Interval mean = stats::mean_interval(stats::summarise(logs));
  return {std::exp(mean.estimate), std::exp(mean.low), std::exp(mean.high), mean.method};
}

Contrast contrast_with(const ComparedArm& arm, const ComparedArm& baseline) {
  Contrast contrast{arm.value};
  std::vector<double> uncut;
  bool arm_cut = false;
  bool baseline_cut = false;
  for (std::size_t i = 0; i < baseline.formation.runs.size(); ++i) {
    const Formation::Point& own = arm.formation.runs.at(i);
    const Formation::Point& other = baseline.formation.runs[i];
    const double limit = std::min(arm.limits.at(i), baseline.limits.at(i));
    const bool own_cut = !own.formed || own.step > limit;
    const bool other_cut = !other.formed || other.step > limit;
    arm_cut |= own_cut;
    baseline_cut |= other_cut;
    if (own_cut || other_cut) contrast.seeds_cut[limit].push_back(own.seed);
    contrast.logs.push_back(std::log(std::min(own.step, limit) / std::min(other.step, limit)));
    uncut.push_back(std::log(own.step / other.step));
  }
  if (arm.formation.unformed() + baseline.formation.unformed() == 0) {
    contrast.ratio = geometric_interval(uncut);
  } else if (arm_cut && baseline_cut) {
    contrast.bound = RatioBound::Both;
  } else {
    contrast.bound = arm_cut ? RatioBound::Lower : RatioBound::Upper;
    contrast.ratio.estimate = std::exp(stats::mean(contrast.logs));
  }
  const stats::TestResult test = stats::sign_flip_test(
      contrast.logs, std::vector<double>(uncut.size()), stats::Alternative::TwoSided);
  contrast.p = test.p;
  contrast.exact = test.least_p.has_value();
  return contrast;
}

}  // namespace

std::vector<Contrast> contrasts_of(const std::vector<ComparedArm>& arms) {
  std::vector<Contrast> contrasts;
  std::vector<double> p;
  for (std::size_t i = 1; i < arms.size(); ++i) {
    contrasts.push_back(contrast_with(arms[i], arms[0]));
    p.push_back(contrasts.back().p);
  }
  const std::vector<double> q = stats::adjust(p).q;
  for (std::size_t i = 0; i < q.size(); ++i) {
    contrasts[i].q = q[i];
    if (q[i] <= kComparisonLevel)
      contrasts[i].answer =
          stats::mean(contrasts[i].logs) > 0 ? Direction::Slower : Direction::Faster;
  }
  return contrasts;
}

std::optional<std::size_t> seeds_to_decide(const Contrast& contrast, std::size_t contrasts) {
  constexpr double kPower = 0.8;
  const std::size_t seeds = contrast.logs.size();
  const std::size_t telling =
      seeds - static_cast<std::size_t>(std::ranges::count(contrast.logs, 0));
  if (telling == 0) return std::nullopt;
  stats::Summary logs = stats::summarise(contrast.logs);
  if (seeds == 1) logs.deviation = 0;
  const auto reach = [&](double level) {
    return stats::mean_interval({0, logs.deviation, logs.count}, level).high;
  };
  // A pair that ties has no sign to flip, so the others alone must be enough for the exact test.
  const std::size_t least = (least_seeds(contrasts) * seeds + telling - 1) / telling;
  for (logs.count = std::max(least, seeds + 1); logs.count <= kMostSeedsAdvised; ++logs.count) {
    if (reach(1 - kComparisonLevel / static_cast<double>(contrasts)) + reach(2 * kPower - 1) <
        std::abs(logs.mean))
      return logs.count;
  }
  return std::nullopt;
}

}  // namespace qkspec::bench
