#include "stats/sign_flips.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace qkspec::stats {
namespace {

using std::size_t;

// The chance that a random subset's sum is at most `most`, with a counter for each sum.
std::optional<double> chance_by_steps(std::span<const Whole> sizes, Whole most) {
  constexpr Whole kMostCounters = 10'000'000;
  constexpr Whole kMostSteps = 1'100'000'000;
  const Whole step = common_step(sizes);
  const Whole last = most / step;
  if (last > kMostCounters || last * static_cast<Whole>(sizes.size()) > kMostSteps)
    return std::nullopt;
  std::vector<double> chances(static_cast<size_t>(last) + 1);
  std::vector<double> next = chances;
  chances[0] = 1;
  size_t end = 1;  // of the sums that can be reached so far
  for (const Whole size : sizes) {
    const auto shift = static_cast<size_t>(std::min(size / step, last + 1));
    end = std::min(end + shift, chances.size());
    for (size_t s = 0; s < shift; ++s) next[s] = chances[s] / 2;
    for (size_t s = shift; s < end; ++s) next[s] = (chances[s] + chances[s - shift]) / 2;
    chances.swap(next);
  }
  return std::accumulate(chances.begin(), chances.end(), 0.0);
}

// The sums of all subsets, rising.
std::vector<Whole> subset_sums(std::span<const Whole> sizes) {
  std::vector<Whole> sums{0};
  for (const Whole size : sizes) {
    const auto half = std::ssize(sums);
    for (std::ptrdiff_t i = 0; i < half; ++i) sums.push_back(sums[i] + size);
    std::inplace_merge(sums.begin(), sums.begin() + half, sums.end());
  }
  return sums;
}

// The same chance, by listing the sums of each half of the sizes and walking the two lists.
double chance_by_halves(std::span<const Whole> sizes, Whole most) {
  const std::vector<Whole> first = subset_sums(sizes.first(sizes.size() / 2));
  const std::vector<Whole> second = subset_sums(sizes.subspan(sizes.size() / 2));
  size_t count = 0;
  size_t fitting = second.size();
  for (const Whole sum : first) {
    while (fitting > 0 && sum + second[fitting - 1] > most) --fitting;
    count += fitting;
  }
  return std::ldexp(static_cast<double>(count), -static_cast<int>(sizes.size()));
}

}  // namespace

Whole common_step(std::span<const Whole> sizes) {
  Whole step = 0;
  for (Whole size : sizes) {
    while (step != 0) size = std::exchange(step, size % step);
    step = size;
  }
  return step;
}

std::optional<double> chance_of_sum(std::span<const Whole> sizes, Whole threshold) {
  constexpr size_t kMostListed = 40;
  // By symmetry only the shorter tail is ever counted.
  if (threshold <= 0) {
    const auto other = chance_of_sum(sizes, 1 - threshold);
    return other ? std::optional(1 - *other) : std::nullopt;
  }
  // Σ ±d is the total, less twice the sizes whose sign is −.
  const Whole total = std::accumulate(sizes.begin(), sizes.end(), Whole{0});
  if (threshold > total) return 0;
  const Whole most = (total - threshold) / 2;
  // A size past `most` must have the sign +, which halves the chance and needs no counting.
  std::vector<Whole> open;
  std::ranges::copy_if(sizes, std::back_inserter(open), [&](Whole size) { return size <= most; });
  std::ranges::sort(open);
  const auto chance =
      open.size() <= kMostListed ? chance_by_halves(open, most) : chance_by_steps(open, most);
  if (!chance) return std::nullopt;
  return std::ldexp(*chance, -static_cast<int>(sizes.size() - open.size()));
}

}  // namespace qkspec::stats
