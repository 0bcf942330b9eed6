// Correlations. The p is from Student's t where that is accurate, and else by permutation. Where a
// variable is constant, or is wholly explained by the controls, the statistic and p are NaN.
#pragma once

#include <vector>

#include "stats/test.hpp"

namespace qkspec::stats {

TestResult pearson(Sample x, Sample y, Alternative alternative = Alternative::TwoSided);
TestResult spearman(Sample x, Sample y, Alternative alternative = Alternative::TwoSided);

/// Each correlates the least-squares residuals of x and y on the controls and an intercept.
enum class Partial {
  Pearson,
  ResidualRanks,  // Spearman's ρ of the residuals
  RankResiduals,  // ranks everything first, then Pearson's r of the residuals
};

TestResult partial_correlation(Sample x, Sample y, const std::vector<Sample>& controls,
                               Partial kind, Alternative alternative = Alternative::TwoSided);
/// The statistic alone, for resampling.
double partial_coefficient(Sample x, Sample y, const std::vector<Sample>& controls, Partial kind);

}  // namespace qkspec::stats
