#include "stats/mann_whitney.hpp"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <stdexcept>

#include "stats/describe.hpp"
#include "stats/normality.hpp"
#include "stats/permutation.hpp"

namespace qkspec::stats {
namespace {

using std::size_t;

constexpr size_t kAutomaticExactSize = 20'000;
constexpr size_t kLargestExactSize = 80'000;
constexpr size_t kMostTies = 100;
constexpr size_t kMostTieSteps = 500'000;

// Centred on their mean, and x's first.
std::vector<double> pooled_ranks(const char* function, Sample x, Sample y) {
  require_sample(function, "x", x, 1, Infinities::Allowed);
  require_sample(function, "y", y, 1, Infinities::Allowed);
  std::vector<double> pooled(x.begin(), x.end());
  pooled.insert(pooled.end(), y.begin(), y.end());
  pooled = ranks(pooled);
  for (double& rank : pooled) rank -= static_cast<double>(pooled.size() + 1) / 2;
  return pooled;
}

// For each sum of the smaller group's centred ranks, a number in proportion to its chance.
using Distribution = std::vector<std::pair<double, double>>;

// ways[k][s] counts the choices of k ranks with the doubled sum s. Doubled ranks are whole.
Distribution count_rank_sums(Sample centred, size_t group) {
  const size_t n = centred.size();
  std::vector<size_t> doubled;
  for (const double rank : centred)
    doubled.push_back(static_cast<size_t>(2 * rank + static_cast<double>(n + 1)));
  std::sort(doubled.begin(), doubled.end());
  std::vector<std::vector<double>> ways(group + 1);
  for (size_t k = 0; k <= group; ++k) ways[k].resize(2 * n * k + 1);
  ways[0][0] = 1;
  for (size_t i = 0; i < n; ++i) {
    for (size_t k = std::min(i + 1, group); k > 0 && k + n > group + i; --k) {
      for (size_t s = 0; s <= (k - 1) * doubled[i]; ++s) ways[k][s + doubled[i]] += ways[k - 1][s];
    }
  }
  Distribution sums;
  for (size_t s = 0; s < ways[group].size(); ++s) {
    if (ways[group][s] > 0)
      sums.emplace_back((static_cast<double>(s) - static_cast<double>(group * (n + 1))) / 2,
                        ways[group][s]);
  }
  return sums;
}

using Ties = std::map<double, size_t>;  // how many values share each rank

// The same, a tie at a time, which is quick at any size if there are few ties or one holds nearly
// everything. Each value joins the group with one chance, and outcomes of the right size are kept.
// Empty if it would take long.
Distribution weigh_ties(const Ties& ties, size_t n, size_t group) {
  const auto chance = [&](size_t size, size_t taken) {
    return pdf(boost::math::binomial(static_cast<double>(size),
                                     static_cast<double>(group) / static_cast<double>(n)),
               static_cast<double>(taken));
  };
  const auto largest = std::ranges::max_element(ties, {}, &Ties::value_type::second);
  std::map<std::pair<size_t, double>, double> states{{{0, 0}, 1}};  // by count and sum
  size_t steps = 0;
  for (const auto& [rank, size] : ties) {
    if (rank == largest->first) continue;
    steps += states.size() * (std::min(size, group) + 1);
    if (steps > kMostTieSteps) return {};
    decltype(states) next;
    for (size_t taken = 0; taken <= std::min(size, group); ++taken) {
      const double weight = chance(size, taken);
      for (const auto& [state, before] : states) {
        if (state.first + taken <= group)
          next[{state.first + taken, state.second + static_cast<double>(taken) * rank}] +=
              before * weight;
      }
    }
    states.swap(next);
  }
  Distribution sums;
  for (const auto& [state, before] : states) {
    if (const size_t rest = group - state.first; rest <= largest->second)
      sums.emplace_back(state.second + static_cast<double>(rest) * largest->first,
                        before * chance(largest->second, rest));
  }
  return sums;
}

// `sign` turns the smaller group's sum into that of x.
void exact_p(const Distribution& sums, double sign, double deviation, Alternative alternative,
             TestResult& result) {
  const auto tail = [&](double threshold) {
    double count = 0;
    for (const auto& [sum, ways] : sums)
      count += extremity(sign * sum, alternative) >= threshold ? ways : 0;
    return std::max(count, std::numeric_limits<double>::min());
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
  result.p = std::clamp(alternative == Alternative::TwoSided ? 2 * tail : tail,
                        std::numeric_limits<double>::min(), 1.0);
}

// The k-th smallest x − y, from 1, for sorted samples: bisects on the value, so that the
// differences are never listed.
double kth_difference(Sample x, Sample y, size_t k) {
  double low = x.front() - y.back();
  double high = x.back() - y.front();
  while (low < high) {
    const double middle = std::min(std::midpoint(low, high), std::nextafter(high, low));
    size_t count = 0;
    double below = low;   // the largest difference at most `middle`
    double above = high;  // the smallest one past it
    size_t j = 0;
    for (const double value : x) {
      while (j < y.size() && value - y[j] > middle) ++j;
      count += y.size() - j;
      if (j < y.size()) below = std::max(below, value - y[j]);
      if (j > 0) above = std::min(above, value - y[j - 1]);
    }
    if (count >= k) {
      high = below;
    } else {
      low = above;
    }
  }
  return low;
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
  Ties ties;
  Distribution sums;
  if (method == RankMethod::Exact ||
      (method == RankMethod::Automatic && size <= kAutomaticExactSize)) {
    sums = count_rank_sums(centred, group);
  } else if (method == RankMethod::Automatic) {
    for (const double rank : centred) ++ties[rank];
    if (ties.size() <= kMostTies) sums = weigh_ties(ties, centred.size(), group);
  }
  if (!sums.empty()) {
    exact_p(sums, group == x.size() ? 1 : -1, deviation, alternative, result);
  } else if (method == RankMethod::Normal ||
             normal_is_safe(centred, ties, x.size(), pairs, deviation)) {
    normal_p(centred, pairs, deviation, alternative, result);
  } else {
    const TestResult drawn =
        permutation_test(Sample(centred).first(x.size()), Sample(centred).last(y.size()),
                         alternative, {.draws = affordable_draws(group)});
    result = {result.statistic, drawn.p, "Mann-Whitney test, on ranks by the " + drawn.method,
              drawn.least_p};
  }
  return result;
}

double rank_biserial(Sample x, Sample y) {
  const std::vector<double> centred = pooled_ranks("rank_biserial", x, y);
  return 2 * sum(Sample(centred).first(x.size())) / static_cast<double>(x.size() * y.size());
}

double hodges_lehmann(Sample x, Sample y) {
  require_sample("hodges_lehmann", "x", x, 1, Infinities::Allowed);
  require_sample("hodges_lehmann", "y", y, 1, Infinities::Allowed);
  std::vector<double> a(x.begin(), x.end());
  std::vector<double> b(y.begin(), y.end());
  std::sort(a.begin(), a.end());
  std::sort(b.begin(), b.end());
  if (!std::isfinite(a.front() - b.back()) || !std::isfinite(a.back() - b.front())) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const size_t pairs = a.size() * b.size();
  return std::midpoint(kth_difference(a, b, (pairs + 1) / 2), kth_difference(a, b, pairs / 2 + 1));
}

}  // namespace qkspec::stats
