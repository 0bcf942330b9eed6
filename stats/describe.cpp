#include "stats/describe.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

namespace qkspec::stats {
namespace {

using std::size_t;

struct Entry {
  double value;
  size_t index;
};

// A bootstrap ranks thousands of resamples. Dealing the values into equal buckets first leaves
// the comparison sort almost nothing to do, and costs little where they are lumped.
std::vector<Entry> sorted(Sample sample) {
  const size_t n = sample.size();
  double low = sample[0];
  double high = low;
  for (const double value : sample) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  const double scale = static_cast<double>(n - 1) / (high - low);
  const bool spread = std::isfinite(scale) && scale > 0;
  const auto bucket = [&](double value) {
    return spread ? static_cast<size_t>(static_cast<std::ptrdiff_t>((value - low) * scale)) : 0;
  };
  std::vector<size_t> next(n + 1);
  for (const double value : sample) ++next[bucket(value) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Entry> entries(n);
  for (size_t i = 0; i < n; ++i) entries[next[bucket(sample[i])]++] = {sample[i], i};
  for (size_t b = 0, first = 0; b < n; first = next[b++]) {
    if (next[b] - first < 2) continue;
    std::sort(entries.data() + first, entries.data() + next[b],
              [](const Entry& x, const Entry& y) { return x.value < y.value; });
  }
  return entries;
}

}  // namespace

double sum(Sample sample) { return std::reduce(sample.begin(), sample.end()); }

double mean(Sample sample) { return sum(sample) / static_cast<double>(sample.size()); }

double standard_deviation(Sample sample) {
  if (sample.size() < 2) return std::numeric_limits<double>::quiet_NaN();
  const double centre = mean(sample);
  double squares = 0;
  for (const double value : sample) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(sample.size() - 1));
}

double quantile(Sample sample, double probability) {
  if (!(probability >= 0 && probability <= 1)) {
    throw std::invalid_argument("quantile: probability must be from 0 to 1");
  }
  if (sample.empty() ||
      std::any_of(sample.begin(), sample.end(), [](double x) { return std::isnan(x); })) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  std::vector<double> values(sample.begin(), sample.end());
  std::sort(values.begin(), values.end());
  const double place = probability * static_cast<double>(values.size() - 1);
  const auto below = static_cast<size_t>(place);
  const double share = place - std::floor(place);
  if (share == 0 || values[below] == values[below + 1]) return values[below];
  return (1 - share) * values[below] + share * values[below + 1];
}

double median(Sample sample) { return quantile(sample, 0.5); }
double minimum(Sample sample) { return quantile(sample, 0); }
double maximum(Sample sample) { return quantile(sample, 1); }

std::vector<double> ranks(Sample sample) {
  require_sample("ranks", "sample", sample, 0, Infinities::Allowed);
  std::vector<double> result(sample.size());
  if (sample.empty()) return result;
  const std::vector<Entry> entries = sorted(sample);
  for (size_t first = 0, last = 0; first < entries.size(); first = last) {
    while (last < entries.size() && entries[last].value == entries[first].value) ++last;
    const double rank = static_cast<double>(first + last + 1) / 2;
    for (size_t i = first; i < last; ++i) result[entries[i].index] = rank;
  }
  return result;
}

}  // namespace qkspec::stats
