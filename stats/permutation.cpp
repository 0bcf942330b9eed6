// The difference of means rises with the sum of x's centred values, so only that sum is followed,
// and only for the smaller group. Sums are exact: an offset or an outlier costs no digits.
#include "stats/permutation.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>

#include "stats/describe.hpp"
#include "stats/random.hpp"

namespace qkspec::stats {
namespace {

using std::size_t;
using Whole = __int128_t;
using Wholes = std::span<const Whole>;

double choose(size_t n, size_t k) {
  double ways = 1;
  for (size_t i = 1; i <= k; ++i)
    ways = ways * static_cast<double>(n - k + i) / static_cast<double>(i);
  return ways;
}

// Calls visit(sum) for every way to choose `count` of the values.
template <class Visit>
void for_each_sum(Wholes values, size_t count, Whole sum, Visit& visit) {
  for (size_t i = 0; i + count <= values.size(); ++i) {
    if (count == 1) {
      visit(sum + values[i]);
    } else {
      for_each_sum(values.subspan(i + 1), count - 1, sum + values[i], visit);
    }
  }
}

// digits × 10^last, by the shortest decimal that reads back as the value. It is under 10^top.
struct Decimal {
  std::int64_t digits = 0;
  int last = 0;
  int top = 0;
};

Decimal to_decimal(double value) {
  std::array<char, 32> text{};
  std::to_chars(text.data(), &text.back(), std::abs(value), std::chars_format::scientific);
  Decimal decimal;
  const char* at = text.data();
  for (; *at != 'e'; ++at) {
    if (*at == '.') continue;
    decimal.digits = 10 * decimal.digits + (*at - '0');
    --decimal.last;
  }
  decimal.top = static_cast<int>(std::strtol(at + 1, nullptr, 10)) + 1;
  return {value < 0 ? -decimal.digits : decimal.digits, decimal.last + decimal.top, decimal.top};
}

// The values as whole numbers of one unit, with `spare` digits left for their sums. Where some
// values dwarf all the rest, the empty places between them are cut, which reorders no sums.
std::vector<Whole> to_wholes(Sample values, int spare) {
  std::vector<Decimal> decimals(values.size());
  std::ranges::transform(values, decimals.begin(), to_decimal);
  std::map<int, int> tops;  // by last place
  for (const Decimal& decimal : decimals) {
    if (decimal.digits == 0) continue;
    int& top = tops.try_emplace(decimal.last, decimal.top).first->second;
    top = std::max(top, decimal.top);
  }
  std::map<int, int> places;
  int width = 0;
  int cut = tops.empty() ? 0 : tops.begin()->first;
  for (const auto& [last, top] : tops) {
    cut += std::max(last - cut - (width + spare), 0);
    places[last] = last - cut;
    width = std::max(width, top - cut);
  }
  const int dropped = std::max(width + spare - 37, 0);
  std::vector<Whole> wholes;
  for (const Decimal& decimal : decimals) {
    Whole& whole = wholes.emplace_back(decimal.digits);
    for (int place = places[decimal.last]; place > dropped; --place) whole *= 10;
    for (int place = places[decimal.last]; place < dropped && whole != 0; ++place) whole /= 10;
  }
  return wholes;
}

Whole magnitude(Whole value) { return value < 0 ? -value : value; }

// Computed values such as 1/3 are not the decimals that they print as, so sums that differ by their
// rounding are ties. That is never allowed to reach a billionth of the usual gap between values.
Whole rounding_of_sums(std::vector<Whole> values, size_t terms) {
  std::ranges::sort(values);
  const Whole largest = std::max(magnitude(values.front()), magnitude(values.back()));
  values.erase(std::unique(values.begin(), values.end()), values.end());
  if (values.size() < 2) return 0;
  std::adjacent_difference(values.begin(), values.end(), values.begin());
  std::sort(values.begin() + 1, values.end());
  return std::min(largest * static_cast<Whole>(terms) >> 50, values[values.size() / 2] >> 30);
}

struct Splits {
  std::vector<Whole> values;  // centred; the first `group` of them are the observed group
  size_t group;
  Alternative alternative;
  Whole tolerance = 0;

  [[nodiscard]] Whole distance(Whole sum) const {
    if (alternative == Alternative::TwoSided) return magnitude(sum);
    return alternative == Alternative::Greater ? sum : -sum;
  }
  [[nodiscard]] Whole threshold(Wholes members) const {
    return distance(std::accumulate(members.begin(), members.end(), Whole{0})) - tolerance;
  }
  [[nodiscard]] Whole observed() const { return threshold(Wholes(values).first(group)); }
};

Splits prepare(Sample x, Sample y, Alternative alternative) {
  const int sign = x.size() <= y.size() ? 1 : -1;
  if (sign < 0) std::swap(x, y);
  std::vector<double> pooled(x.begin(), x.end());
  pooled.insert(pooled.end(), y.begin(), y.end());
  const auto n = static_cast<Whole>(pooled.size());
  const int spare = 1 + static_cast<int>(std::log10(4 * pooled.size() * x.size()));
  Splits splits{to_wholes(pooled, spare), x.size(), alternative};
  splits.tolerance = n * rounding_of_sums(splits.values, splits.group);
  const Whole total = std::accumulate(splits.values.begin(), splits.values.end(), Whole{0});
  for (Whole& value : splits.values) value = sign * (n * value - total);
  return splits;
}

// From the median of y, so that an offset does not round the means.
double difference_of_means(Sample x, Sample y) {
  const double origin = median(y);
  const auto from_origin = [&](Sample sample) {
    std::vector<double> moved(sample.begin(), sample.end());
    for (double& value : moved) value -= origin;
    return mean(moved);
  };
  const double difference = from_origin(x) - from_origin(y);
  return std::isfinite(difference) ? difference : mean(x) - mean(y);
}

void enumerate(const Splits& splits, TestResult& result) {
  std::vector<Whole> ordered = splits.values;
  std::sort(ordered.begin(), ordered.end());
  const Whole observed = splits.observed();
  const Whole utmost = std::max(splits.threshold(Wholes(ordered).first(splits.group)),
                                splits.threshold(Wholes(ordered).last(splits.group)));
  size_t total = 0;
  size_t as_extreme = 0;
  size_t most_extreme = 0;
  auto visit = [&](Whole sum) {
    const Whole distance = splits.distance(sum);
    ++total;
    as_extreme += distance >= observed ? 1 : 0;
    most_extreme += distance >= utmost ? 1 : 0;
  };
  for_each_sum(splits.values, splits.group, 0, visit);
  result.p = static_cast<double>(as_extreme) / static_cast<double>(total);
  result.least_p = static_cast<double>(most_extreme) / static_cast<double>(total);
  result.method = "exact permutation test of means, all " + std::to_string(total) + " splits";
}

void sample(const Splits& splits, const PermutationOptions& options, TestResult& result) {
  constexpr size_t kBlock = 1000;  // a generator for each block, so threads cannot matter
  const Whole observed = splits.observed();
  size_t as_extreme = 0;
  std::exception_ptr error;
  std::atomic<bool> stopped = false;
#pragma omp parallel for reduction(+ : as_extreme) if (options.draws > kBlock)
  for (size_t first = 0; first < options.draws; first += kBlock) {
    if (stopped) continue;
    Random random(options.seed, 0, first);
    std::vector<Whole> values = splits.values;
    for (size_t draw = first; draw < std::min(first + kBlock, options.draws); ++draw) {
      Whole sum = 0;
      for (size_t i = 0; i < splits.group; ++i) {
        std::swap(values[i], values[i + random.below(values.size() - i)]);
        sum += values[i];
      }
      as_extreme += splits.distance(sum) >= observed ? 1 : 0;
    }
    try {
      if (options.progress) options.progress(std::min(kBlock, options.draws - first));
    } catch (...) {
      if (!stopped.exchange(true)) error = std::current_exception();
    }
  }
  if (error) std::rethrow_exception(error);
  result.p = static_cast<double>(as_extreme + 1) / static_cast<double>(options.draws + 1);
  result.method = "Monte Carlo permutation test of means, " + std::to_string(options.draws) +
                  " draws, seed " + std::to_string(options.seed);
}

}  // namespace

TestResult permutation_test(Sample x, Sample y, Alternative alternative,
                            const PermutationOptions& options) {
  require_sample("permutation_test", "x", x, 1);
  require_sample("permutation_test", "y", y, 1);
  if (options.draws == 0) throw std::invalid_argument("permutation_test: draws must be positive");
  const Splits splits = prepare(x, y, alternative);
  TestResult result;
  result.statistic = difference_of_means(x, y);
  if (choose(splits.values.size(), splits.group) <= static_cast<double>(options.most_enumerated)) {
    enumerate(splits, result);
  } else {
    sample(splits, options, result);
  }
  return result;
}

}  // namespace qkspec::stats
