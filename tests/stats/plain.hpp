// Plain twins of the rank statistics, and simulations under a known truth.
#pragma once

#include <functional>
#include <vector>

#include "stats/random.hpp"
#include "stats/test.hpp"

namespace qkspec::test {

using Values = std::vector<double>;
using TwoSampleStatistic = double (*)(const Values&, const Values&);

Values plain_ranks(const Values& values);
/// U, less its null mean.
double centred_u(const Values& x, const Values& y);
double mean_difference(const Values& x, const Values& y);
Values all_differences(const Values& x, const Values& y);
/// Tries every subset.
double enumerated_p(const Values& x, const Values& y, TwoSampleStatistic statistic,
                    stats::Alternative alternative);
/// Of the differences that are not 0.
Values plain_signed_ranks(Values differences);
/// Tries every choice of signs. The differences must add up exactly.
double flipped_p(const Values& differences, stats::Alternative alternative);

Values normals(stats::Random& random, std::size_t count, double shift = 0);
/// The mean of `trial` over seeded repeats.
double simulate(std::size_t trials, const std::function<double(stats::Random&)>& trial);

}  // namespace qkspec::test
