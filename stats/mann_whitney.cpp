#include "stats/mann_whitney.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "stats/describe.hpp"
#include "stats/draws.hpp"
#include "stats/normality.hpp"
#include "stats/rank_sums.hpp"
#include "stats/rounding.hpp"

namespace qkspec::stats {
namespace {

using std::size_t;

constexpr size_t kAutomaticExactSize = 20'000;
constexpr size_t kLargestExactSize = 80'000;
constexpr double kMostTailSteps = 1e9;

// Centred on their mean, and x's first.
std::vector<double> pooled_ranks(const char* function, Sample x, Sample y) {
  require_sample(function, "x", x, 1, Infinities::Allowed);
  require_sample(function, "y", y, 1, Infinities::Allowed);
  std::vector<double> pooled(x.begin(), x.end());
  pooled.insert(pooled.end(), y.begin(), y.end());
  pooled = ranks(join_near_ties(pooled));
  for (double& rank : pooled) rank -= static_cast<double>(pooled.size() + 1) / 2;
  return pooled;
}

// `sign` turns the smaller group's sum into that of x.
void exact_p(const RankSums& sums, double sign, double deviation, Alternative alternative,
             TestResult& result) {
  const auto tail = [&](double threshold) {
    double count = 0;
    for (const auto& [sum, ways] : sums)
      count += extremity(sign * sum, alternative) >= threshold ? ways : 0;
    return count;
  };
  double utmost = extremity(deviation, alternative);
  for (const auto& [sum, ways] : sums)
    utmost = std::max(utmost, extremity(sign * sum, alternative));
  const double total = tail(-std::numeric_limits<double>::infinity());
  result.p = tail(extremity(deviation, alternative)) / total;
  result.least_p = tail(utmost) / total;
  result.method = "exact Mann-Whitney test, honouring ties";
}

double variance_of_u(Sample centred, double pairs) {
  const auto n = static_cast<double>(centred.size());
  return pairs / (n * (n - 1)) *
         std::inner_product(centred.begin(), centred.end(), centred.begin(), 0.0);
}

// Large ties also make U move in steps that the correction for continuity does not cover. Far
// out in the tail that no longer matters, and sampling could not reach there.
bool normal_is_safe(Sample centred, const Ties& ties, size_t x_size, double pairs,
                    double deviation) {
  const double spread = std::sqrt(variance_of_u(centred, pairs));
  double step = std::numeric_limits<double>::infinity();
  for (auto tie = std::next(ties.begin()); tie != ties.end(); ++tie)
    step = std::min(step, tie->first - std::prev(tie)->first);
  std::vector<double> in_x(centred.size());
  std::fill_n(in_x.begin(), x_size, 1);
  return (step <= 0.01 * spread || std::abs(deviation) > 5 * spread) &&
         is_near_normal(shape_of(centred), shape_of(in_x), centred.size(), deviation / spread);
}

void normal_p(Sample centred, double pairs, double deviation, Alternative alternative,
              TestResult& result) {
  const double variance = variance_of_u(centred, pairs);
  result.method = "Mann-Whitney test, normal approximation corrected for ties and continuity";
  if (variance == 0) return;
  const double tail =
      std::erfc((extremity(deviation, alternative) - 0.5) / std::sqrt(2 * variance)) / 2;
  result.p = std::min(alternative == Alternative::TwoSided ? 2 * tail : tail, 1.0);
}

}  // namespace

TestResult mann_whitney(Sample x, Sample y, Alternative alternative, RankMethod method) {
  const std::vector<double> centred = pooled_ranks("mann_whitney", x, y);
  const double pairs = static_cast<double>(x.size()) * static_cast<double>(y.size());
  const double deviation = sum(Sample(centred).first(x.size()));
  const size_t size = std::min(x.size(), y.size()) * centred.size();
  if (method == RankMethod::Exact && size > kLargestExactSize) {
    throw std::invalid_argument(
        "mann_whitney: x and y are too large for the exact method; use the normal one");
  }
  TestResult result;
  result.statistic = pairs / 2 + deviation;
  const size_t group = std::min(x.size(), y.size());
  bool normal = method == RankMethod::Normal;
  RankSums sums;
  if (method == RankMethod::Exact || (!normal && size <= kAutomaticExactSize)) {
    sums = count_tails(centred, group, deviation, HUGE_VAL);
  } else if (!normal) {
    const Ties ties = ties_of(centred);
    sums = weigh_ties(ties, centred.size(), group);
    normal = sums.empty() && normal_is_safe(centred, ties, x.size(), pairs, deviation);
    if (sums.empty() && !normal) sums = count_tails(centred, group, deviation, kMostTailSteps);
  }
  if (!sums.empty()) {
    exact_p(sums, group == x.size() ? 1 : -1, deviation, alternative, result);
  } else if (normal) {
    normal_p(centred, pairs, deviation, alternative, result);
  } else {
    result = permutation_test(Sample(centred).first(x.size()), Sample(centred).last(y.size()),
                              alternative, {.draws = affordable_draws(group)});
    result.statistic = pairs / 2 + deviation;
    result.method = "Mann-Whitney test, on ranks by the " + result.method;
  }
  bound_underflow(result);
  return result;
}

double rank_biserial(Sample x, Sample y) {
  const std::vector<double> centred = pooled_ranks("rank_biserial", x, y);
  return 2 * sum(Sample(centred).first(x.size())) / static_cast<double>(x.size() * y.size());
}

}  // namespace qkspec::stats
