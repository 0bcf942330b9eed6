// Summaries and ranks. A summary of nothing, or of a sample that holds NaN, is NaN.
#pragma once

#include <vector>

#include "stats/test.hpp"

namespace qkspec::stats {

double sum(Sample sample);
double mean(Sample sample);
/// With n − 1 in the denominator.
double standard_deviation(Sample sample);
/// Interpolates linearly between order statistics, as R and NumPy do by default.
double quantile(Sample sample, double probability);
double median(Sample sample);
double minimum(Sample sample);
double maximum(Sample sample);

/// Ascending from 1, ties averaged. Infinities rank at the ends; NaN is refused.
std::vector<double> ranks(Sample sample);

}  // namespace qkspec::stats
