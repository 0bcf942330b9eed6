// Decides whether a statistic's permutation distribution is close enough to a normal one.
#pragma once

#include "stats/test.hpp"

namespace qkspec::stats {

/// The standardised third and fourth moments of the scores that a test permutes.
struct Shape {
  double skewness = 0;
  double kurtosis = 1;
};
Shape shape_of(Sample scores);

/// Whether Σ aᵢbᵢ, over n scores paired at random, has a nearly normal tail at `z` standard
/// deviations. It does not if n is small, or if a few scores lie far from all the rest.
bool is_near_normal(Shape a, Shape b, std::size_t n, double z);

/// How many random draws to make when the caller has not said: 99,999, or fewer if each draw moves
/// so many values that this would take more than seconds.
std::size_t affordable_draws(std::size_t values_each);

}  // namespace qkspec::stats
