// The difference of means rises with the sum of x's centred values, so only that sum is followed,
// and only for the smaller group.
#include "stats/permutation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "stats/describe.hpp"
#include "stats/random.hpp"

namespace qkspec::stats {
namespace {

using std::size_t;

double choose(size_t n, size_t k) {
  double ways = 1;
  for (size_t i = 1; i <= k; ++i)
    ways = ways * static_cast<double>(n - k + i) / static_cast<double>(i);
  return ways;
}

// Calls visit(sum) for every way to choose `count` of the values.
template <class Visit>
void for_each_sum(Sample values, size_t count, double sum, Visit& visit) {
  for (size_t i = 0; i + count <= values.size(); ++i) {
    if (count == 1) {
      visit(sum + values[i]);
    } else {
      for_each_sum(values.subspan(i + 1), count - 1, sum + values[i], visit);
    }
  }
}

struct Splits {
  std::vector<double> values;  // centred; the first `group` of them are the observed group
  size_t group;
  Alternative alternative;
  double tolerance;

  [[nodiscard]] double threshold(Sample members) const {
    return extremity(sum(members), alternative) - tolerance;
  }
  [[nodiscard]] double observed() const { return threshold(Sample(values).first(group)); }
};

Splits prepare(Sample x, Sample y, Alternative alternative) {
  const double sign = x.size() <= y.size() ? 1 : -1;
  if (sign < 0) std::swap(x, y);
  Splits splits{{x.begin(), x.end()}, x.size(), alternative, 0};
  splits.values.insert(splits.values.end(), y.begin(), y.end());
  double largest = 0;
  for (const double value : splits.values) largest = std::max(largest, std::abs(value));
  // Exactly scaled to about 1, so that no sum overflows. The second centring removes the first
  // one's rounding.
  const int exponent = largest > 0 ? std::ilogb(largest) : 0;
  for (double& value : splits.values) value = std::scalbn(sign * value, -exponent);
  for (int pass = 0; pass < 2; ++pass) {
    const double centre = mean(splits.values);
    for (double& value : splits.values) value -= centre;
  }
  // A sum is uncertain by the rounding of its inputs, and then of its own additions.
  const auto [low, high] = std::minmax_element(splits.values.begin(), splits.values.end());
  const auto terms = static_cast<double>(splits.group);
  splits.tolerance =
      2 * std::numeric_limits<double>::epsilon() * terms * (1 + terms * (*high - *low));
  return splits;
}

void enumerate(const Splits& splits, TestResult& result) {
  std::vector<double> ordered = splits.values;
  std::sort(ordered.begin(), ordered.end());
  const double observed = splits.observed();
  const double utmost = std::max(splits.threshold(Sample(ordered).first(splits.group)),
                                 splits.threshold(Sample(ordered).last(splits.group)));
  size_t total = 0;
  size_t as_extreme = 0;
  size_t most_extreme = 0;
  auto visit = [&](double sum) {
    const double distance = extremity(sum, splits.alternative);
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
  const double observed = splits.observed();
  size_t as_extreme = 0;
#pragma omp parallel for reduction(+ : as_extreme) if (options.draws > kBlock)
  for (size_t first = 0; first < options.draws; first += kBlock) {
    Random random(options.seed, 0, first);
    std::vector<double> values = splits.values;
    for (size_t draw = first; draw < std::min(first + kBlock, options.draws); ++draw) {
      double sum = 0;
      for (size_t i = 0; i < splits.group; ++i) {
        std::swap(values[i], values[i + random.below(values.size() - i)]);
        sum += values[i];
      }
      as_extreme += extremity(sum, splits.alternative) >= observed ? 1 : 0;
    }
    if (options.progress) options.progress(std::min(kBlock, options.draws - first));
  }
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
  result.statistic = mean(x) - mean(y);
  if (choose(splits.values.size(), splits.group) <= static_cast<double>(options.most_enumerated)) {
    enumerate(splits, result);
  } else {
    sample(splits, options, result);
  }
  return result;
}

}  // namespace qkspec::stats
