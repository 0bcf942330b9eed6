// The Mann–Whitney test and its effect sizes. An infinity may stand for "beyond all the rest".
#pragma once

#include "stats/test.hpp"

namespace qkspec::stats {

enum class RankMethod {
  Automatic,  // exact where that is quick; else normal where that is safe; else sampled
  Exact,      // the permutation distribution of U, given the ties
  Normal,     // with corrections for ties and for continuity
};

/// The statistic is U: the pairs in which x is above y, a tie counting half.
TestResult mann_whitney(Sample x, Sample y, Alternative alternative,
                        RankMethod method = RankMethod::Automatic);

/// P(x > y) − P(x < y), from −1 to 1.
double rank_biserial(Sample x, Sample y);

/// The median of all differences x − y; NaN if a value is infinite.
double hodges_lehmann(Sample x, Sample y);

}  // namespace qkspec::stats
