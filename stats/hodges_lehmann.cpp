// The Hodges–Lehmann estimates of a shift, for independent groups and for pairs.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "stats/mann_whitney.hpp"
#include "stats/paired.hpp"

namespace qkspec::stats {
namespace {

using std::size_t;

// Which x[i] − y[j] count: all, or those with i + j ≥ n − 1, which takes each pair of a sample with
// its own negation once.
enum class Cells { All, Triangle };

// The k-th smallest x − y, from 1, for sorted samples: bisects on the value, so that the
// differences are never listed.
double kth_difference(Sample x, Sample y, Cells cells, size_t k) {
  double low = x.front() - y.back();
  double high = x.back() - y.front();
  while (low < high) {
    const double middle = std::min(std::midpoint(low, high), std::nextafter(high, low));
    size_t count = 0;
    double below = low;   // the largest difference at most `middle`
    double above = high;  // the smallest one past it
    for (size_t i = 0, j = 0; i < x.size(); ++i) {
      while (j < y.size() && x[i] - y[j] > middle) ++j;
      const size_t first = cells == Cells::All ? 0 : x.size() - 1 - i;
      count += y.size() - std::max(j, first);
      if (j < y.size()) below = std::max(below, x[i] - y[std::max(j, first)]);
      if (j > first) above = std::min(above, x[i] - y[j - 1]);
    }
    if (count >= k) {
      high = below;
    } else {
      low = above;
    }
  }
  return low;
}

double median_difference(std::vector<double> x, std::vector<double> y, Cells cells) {
  std::ranges::sort(x);
  std::ranges::sort(y);
  if (!std::isfinite(x.front() - y.back()) || !std::isfinite(x.back() - y.front()))
    return std::numeric_limits<double>::quiet_NaN();
  const size_t count = cells == Cells::All ? x.size() * y.size() : x.size() * (x.size() + 1) / 2;
  return std::midpoint(kth_difference(x, y, cells, (count + 1) / 2),
                       kth_difference(x, y, cells, count / 2 + 1));
}

}  // namespace

double hodges_lehmann(Sample x, Sample y) {
  require_sample("hodges_lehmann", "x", x, 1, Infinities::Allowed);
  require_sample("hodges_lehmann", "y", y, 1, Infinities::Allowed);
  return median_difference({x.begin(), x.end()}, {y.begin(), y.end()}, Cells::All);
}

double paired_hodges_lehmann(Sample x, Sample y) {
  std::vector<double> halves = paired_differences(x, y);
  std::vector<double> negated;
  negated.reserve(halves.size());
  for (double& half : halves) negated.push_back(-(half /= 2));
  return median_difference(std::move(halves), std::move(negated), Cells::Triangle);
}

}  // namespace qkspec::stats
