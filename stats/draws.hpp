// The Monte Carlo p that the permutation tests share.
#pragma once

#include "stats/permutation.hpp"
#include "stats/random.hpp"

namespace qkspec::stats {

/// Ends the method of a sampled p that is at its floor.
inline constexpr const char* kNoDrawAsExtreme =
    "; p is an upper bound, since no draw was as extreme";

/// Makes this many random draws, and returns how many were at least as extreme as the data.
using CountExtreme = std::function<std::size_t(Random& random, std::size_t draws)>;

/// Calls `count` on blocks of draws from several threads, whose number never changes the result.
/// `name` is the test's, for the method.
TestResult sampled_test(double statistic, const std::string& name, const CountExtreme& count,
                        const PermutationOptions& options);

/// Raises a p that underflowed to the smallest normal double, and marks it as a bound.
void bound_underflow(TestResult& result);

}  // namespace qkspec::stats
