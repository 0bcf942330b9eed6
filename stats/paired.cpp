#include "stats/paired.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "stats/describe.hpp"
#include "stats/draws.hpp"
#include "stats/sign_flips.hpp"

namespace qkspec::stats {
namespace {

using std::size_t;

// The differences that are not 0, as whole numbers.
struct Flips {
  std::vector<Whole> sizes;
  Whole observed = 0;  // how far their sum lies in the direction that the alternative looks
  Whole tolerance = 0;
  bool two_sided;

  Flips(std::vector<Whole> differences, Alternative alternative)
      : sizes(std::move(differences)), two_sided(alternative == Alternative::TwoSided) {
    std::erase(sizes, 0);
    observed = std::accumulate(sizes.begin(), sizes.end(), Whole{0});
    if (alternative == Alternative::Less || (two_sided && observed < 0)) observed = -observed;
    for (Whole& size : sizes) size = magnitude(size);
  }

  [[nodiscard]] std::optional<double> exact_p(Whole sum) const {
    const auto tail = chance_of_sum(sizes, sum - tolerance);
    return tail && two_sided ? std::min(2 * *tail, 1.0) : tail;
  }
};

std::optional<TestResult> exact_test(const Flips& flips, double statistic, std::string method) {
  const auto p = flips.exact_p(flips.observed);
  if (!p) return std::nullopt;
  const Whole total = std::accumulate(flips.sizes.begin(), flips.sizes.end(), Whole{0});
  TestResult result{statistic, *p, std::move(method), flips.exact_p(total)};
  bound_underflow(result);
  return result;
}

size_t count_extreme_flips(const Flips& flips, Random& random, size_t draws) {
  size_t as_extreme = 0;
  for (size_t draw = 0; draw < draws; ++draw) {
    Whole sum = 0;
    std::uint64_t signs = 0;
    for (size_t i = 0; i < flips.sizes.size(); ++i, signs >>= 1) {
      if (i % 64 == 0) signs = random.bits();
      sum += flips.sizes[i] * (static_cast<int>(signs & 1) * 2 - 1);
    }
    if ((flips.two_sided ? magnitude(sum) : sum) >= flips.observed - flips.tolerance) ++as_extreme;
  }
  return as_extreme;
}

// Each nonzero difference's rank by size, with the difference's sign.
std::vector<double> signed_ranks(Sample x, Sample y) {
  std::vector<double> differences = paired_differences(x, y);
  std::erase(differences, 0);
  std::vector<double> sizes = differences;
  for (double& size : sizes) size = std::abs(size);
  sizes = ranks(sizes);
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = std::copysign(sizes[i], differences[i]);
  return sizes;
}

double sum_of_ranks(size_t count) {
  return static_cast<double>(count) * static_cast<double>(count + 1) / 2;
}

}  // namespace

std::vector<double> paired_differences(Sample x, Sample y) {
  require_sample("paired_differences", "x", x, 1, Infinities::Allowed);
  require_sample("paired_differences", "y", y, 1, Infinities::Allowed);
  if (x.size() != y.size())
    throw std::invalid_argument("paired_differences: y must be as long as x");
  std::vector<double> pooled(x.begin(), x.end());
  pooled.insert(pooled.end(), y.begin(), y.end());
  pooled = join_near_ties(pooled);
  std::vector<double> sizes(x.size());
  for (size_t i = 0; i < x.size(); ++i)
    sizes[i] = std::abs(decimal_difference(pooled[i], pooled[x.size() + i]));
  sizes = join_near_ties(sizes, pooled);
  for (size_t i = 0; i < x.size(); ++i) {
    if (x[i] < y[i]) sizes[i] = 0 - sizes[i];
  }
  return sizes;
}

TestResult sign_flip_test(Sample x, Sample y, Alternative alternative,
                          const PermutationOptions& options) {
  require_sample("sign_flip_test", "x", x, 1);
  require_sample("sign_flip_test", "y", y, 1);
  if (options.draws == 0) throw std::invalid_argument("sign_flip_test: draws must be positive");
  const std::vector<double> differences = paired_differences(x, y);
  require_sample("sign_flip_test", "x - y", differences, 1);
  const int spare = 1 + static_cast<int>(std::log10(4 * differences.size()));
  Flips flips(to_wholes(differences, spare), alternative);
  std::vector<Whole> with_zero = flips.sizes;
  with_zero.push_back(0);
  flips.tolerance = rounding_of_sums(std::move(with_zero), flips.sizes.size());
  const std::string name = "paired permutation test of the mean difference";
  if (options.most_enumerated > 0) {
    const std::string all = ", all 2^" + std::to_string(flips.sizes.size()) + " sign flips";
    if (auto exact = exact_test(flips, mean(differences), "exact " + name + all)) return *exact;
  }
  return sampled_test(mean(differences), name + " by sign flips",
                      std::bind_front(count_extreme_flips, std::cref(flips)), options);
}

TestResult signed_rank_test(Sample x, Sample y, Alternative alternative) {
  const std::vector<double> signed_rank = signed_ranks(x, y);
  std::vector<Whole> doubled;  // since a tied rank may end in a half
  doubled.reserve(signed_rank.size());
  for (const double rank : signed_rank) doubled.push_back(static_cast<Whole>(2 * rank));
  const Flips flips(std::move(doubled), alternative);
  const double statistic = (sum_of_ranks(signed_rank.size()) + sum(signed_rank)) / 2;
  const size_t zeros = x.size() - signed_rank.size();
  const std::string note = zeros == 0 ? ""
                                      : ", without " + std::to_string(zeros) + " zero difference" +
                                            (zeros > 1 ? "s" : "");
  if (auto exact =
          exact_test(flips, statistic, "exact Wilcoxon signed-rank test, honouring ties" + note))
    return *exact;

  // Flipping one sign moves the sum by twice a size, so half a move corrects for continuity.
  const double spread = 2 * std::sqrt(std::inner_product(signed_rank.begin(), signed_rank.end(),
                                                         signed_rank.begin(), 0.0));
  const double z = static_cast<double>(flips.observed - common_step(flips.sizes)) / spread;
  TestResult result{
      statistic, std::min(std::erfc(z / std::sqrt(2)) / (flips.two_sided ? 1 : 2), 1.0),
      "Wilcoxon signed-rank test, normal approximation corrected for ties and continuity" + note,
      std::nullopt};
  bound_underflow(result);
  return result;
}

double paired_rank_biserial(Sample x, Sample y) {
  const std::vector<double> signed_rank = signed_ranks(x, y);
  return signed_rank.empty() ? 0 : sum(signed_rank) / sum_of_ranks(signed_rank.size());
}

}  // namespace qkspec::stats
