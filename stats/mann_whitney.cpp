#include "stats/mann_whitney.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "stats/describe.hpp"

namespace qkspec::stats {
namespace {

using std::size_t;

constexpr size_t kAutomaticExactSize = 20'000;
constexpr size_t kLargestExactSize = 80'000;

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

// ways[s]: how many choices of `group` ranks have the doubled sum s. Doubled ranks are whole.
std::vector<double> count_rank_sums(Sample centred, size_t group) {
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
  return std::move(ways[group]);
}

void exact_p(Sample centred, size_t x_size, double deviation, Alternative alternative,
             TestResult& result) {
  const size_t group = std::min(x_size, centred.size() - x_size);
  const std::vector<double> ways = count_rank_sums(centred, group);
  const auto distance = [&](size_t doubled_sum) {
    const double own =
        (static_cast<double>(doubled_sum) - static_cast<double>(group * (centred.size() + 1))) / 2;
    return extremity(group == x_size ? own : -own, alternative);
  };
  const auto tail = [&](double threshold) {
    double count = 0;
    for (size_t s = 0; s < ways.size(); ++s) count += distance(s) >= threshold ? ways[s] : 0;
    return count;
  };
  double utmost = extremity(deviation, alternative);
  for (size_t s = 0; s < ways.size(); ++s) {
    if (ways[s] > 0) utmost = std::max(utmost, distance(s));
  }
  const double total = tail(-std::numeric_limits<double>::infinity());
  result.p = tail(extremity(deviation, alternative)) / total;
  result.least_p = tail(utmost) / total;
  result.method = "exact Mann-Whitney test, honouring ties";
}

void normal_p(Sample centred, double pairs, double deviation, Alternative alternative,
              TestResult& result) {
  const auto n = static_cast<double>(centred.size());
  const double variance = pairs / (n * (n - 1)) *
                          std::inner_product(centred.begin(), centred.end(), centred.begin(), 0.0);
  result.method = "Mann-Whitney test, normal approximation corrected for ties and continuity";
  if (variance == 0) return;
  const double tail =
      std::erfc((extremity(deviation, alternative) - 0.5) / std::sqrt(2 * variance)) / 2;
  result.p = std::min(1.0, alternative == Alternative::TwoSided ? 2 * tail : tail);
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
  if (method == RankMethod::Exact ||
      (method == RankMethod::Automatic && size <= kAutomaticExactSize)) {
    exact_p(centred, x.size(), deviation, alternative, result);
  } else {
    normal_p(centred, pairs, deviation, alternative, result);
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
