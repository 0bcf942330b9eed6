// The difference of means rises with the sum of x's centred values, so only that sum is followed,
// and only for the smaller group. Sums are exact: an offset or an outlier costs no digits.
#include "stats/permutation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "stats/describe.hpp"
#include "stats/draws.hpp"
#include "stats/rank_sums.hpp"
#include "stats/rounding.hpp"

namespace qkspec::stats {
namespace {

using std::size_t;
using Wholes = std::span<const Whole>;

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
  Splits splits{to_wholes(join_near_ties(pooled), spare), x.size(), alternative};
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

size_t count_extreme_splits(const Splits& splits, Random& random, size_t draws) {
  const Whole observed = splits.observed();
  std::vector<Whole> values = splits.values;
  size_t as_extreme = 0;
  for (size_t draw = 0; draw < draws; ++draw) {
    Whole sum = 0;
    for (size_t i = 0; i < splits.group; ++i) {
      std::swap(values[i], values[i + random.below(values.size() - i)]);
      sum += values[i];
    }
    as_extreme += splits.distance(sum) >= observed ? 1 : 0;
  }
  return as_extreme;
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
  if (choose(splits.values.size(), splits.group) > static_cast<double>(options.most_enumerated)) {
    return sampled_test(result.statistic, "permutation test of means",
                        std::bind_front(count_extreme_splits, std::cref(splits)), options);
  }
  enumerate(splits, result);
  return result;
}

}  // namespace qkspec::stats
