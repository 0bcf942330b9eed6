// The Mann–Whitney test of whether one group tends to have larger values than another, and its
// effect sizes. Values may be infinite, such as the time of an event that never came.
#pragma once

#include "stats/test.hpp"

namespace qkspec::stats {

enum class RankMethod {
  Automatic,  // exact if that is quick, else Normal if that is accurate, else random draws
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
