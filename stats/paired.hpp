// Tests for paired data, such as two training runs from each seed: x[i] belongs with y[i]. If the
// two conditions do not differ, each difference x[i] − y[i] is as likely to have the other sign.
#pragma once

#include <vector>

#include "stats/permutation.hpp"

namespace qkspec::stats {

/// x[i] − y[i], with no tie or zero lost to rounding: 0.3 − 0.2 equals 0.2 − 0.1. Two infinities of
/// one sign differ by 0.
std::vector<double> paired_differences(Sample x, Sample y);

/// Tests the mean difference, which is the statistic, against every way to flip the differences'
/// signs. It is exact for up to 40 differences that are not 0, and for more if they are small
/// multiples of one step. Otherwise, or if `options.most_enumerated` is 0, flips are drawn.
TestResult sign_flip_test(Sample x, Sample y, Alternative alternative,
                          const PermutationOptions& options = {});

/// Wilcoxon's signed-rank test. Zero differences are left out, the others are ranked by size with
/// ties averaged, and the statistic is the sum of the positive ones' ranks. It is exact, given the
/// ties, for at least 1,000 pairs, and normal past that. Values may be infinite.
TestResult signed_rank_test(Sample x, Sample y, Alternative alternative);

/// The positive differences' share of the ranks less the negative ones', from −1 to 1.
double paired_rank_biserial(Sample x, Sample y);

/// The median of the means of every two differences, each with itself too; NaN if one is infinite.
double paired_hodges_lehmann(Sample x, Sample y);

}  // namespace qkspec::stats
