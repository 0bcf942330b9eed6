// When a statistic's permutation distribution is near enough to the normal one to use that.
#pragma once

#include "stats/test.hpp"

namespace qkspec::stats {

/// The standardised third and fourth moments of the scores that a test permutes.
struct Shape {
  double skewness = 0;
  double kurtosis = 1;
};
Shape shape_of(Sample scores);

/// For the sum of n products of two kinds of scores, paired at random, at `z` standard deviations
/// from its mean. Few values, or a few that differ from all the rest, make it false.
bool is_near_normal(Shape a, Shape b, std::size_t n, double z);

/// The draws that a test makes of its own accord, when each moves this many values: 99,999, or
/// fewer to end within seconds.
std::size_t affordable_draws(std::size_t values_each);

}  // namespace qkspec::stats
