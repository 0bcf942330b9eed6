// The permutation test of whether two independent groups have different means.
#pragma once

#include <cstdint>
#include <functional>

#include "stats/test.hpp"

namespace qkspec::stats {

struct PermutationOptions {
  /// Every split is enumerated if there are at most this many.
  std::size_t most_enumerated = 20'000'000;
  /// Otherwise this many are drawn, and if b are as extreme as the data, p is (b + 1)/(draws + 1).
  std::size_t draws = 99'999;
  std::uint64_t seed = 0;
  /// Told how many more draws are done, from any thread. It may throw, to stop the test.
  std::function<void(std::size_t)> progress{};
};

/// Tests mean(x) − mean(y), which is the statistic. Splits that differ from the observed one only
/// by rounding count as ties with it.
TestResult permutation_test(Sample x, Sample y, Alternative alternative,
                            const PermutationOptions& options = {});

}  // namespace qkspec::stats
