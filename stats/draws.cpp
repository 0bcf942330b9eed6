#include "stats/draws.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <limits>

namespace qkspec::stats {

TestResult sampled_test(double statistic, const std::string& name, const CountExtreme& count,
                        const PermutationOptions& options) {
  constexpr std::size_t kBlock = 1000;  // a generator for each block, so threads cannot matter
  std::size_t as_extreme = 0;
  std::exception_ptr error;
  std::atomic<bool> stopped = false;
#pragma omp parallel for reduction(+ : as_extreme) if (options.draws > kBlock)
  for (std::size_t first = 0; first < options.draws; first += kBlock) {
    if (stopped) continue;
    try {
      Random random(options.seed, 0, first);
      const std::size_t draws = std::min(kBlock, options.draws - first);
      as_extreme += count(random, draws);
      if (options.progress) options.progress(draws);
    } catch (...) {
      if (!stopped.exchange(true)) error = std::current_exception();
    }
  }
  if (error) std::rethrow_exception(error);
  return {.statistic = statistic,
          .p = static_cast<double>(as_extreme + 1) / static_cast<double>(options.draws + 1),
          .method = "Monte Carlo " + name + ", " + std::to_string(options.draws) + " draws, seed " +
                    std::to_string(options.seed) + (as_extreme == 0 ? kNoDrawAsExtreme : ""),
          .least_p = std::nullopt,
          .p_is_bound = as_extreme == 0};
}

void bound_underflow(TestResult& result) {
  constexpr double kLeast = std::numeric_limits<double>::min();
  if (result.least_p) result.least_p = std::max(*result.least_p, kLeast);
  if (result.p > kLeast) return;
  result.p = kLeast;
  result.p_is_bound = true;
  result.method += "; p is an upper bound, since it is too small for a double";
}

}  // namespace qkspec::stats
