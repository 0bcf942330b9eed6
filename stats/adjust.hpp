// Corrections for testing many hypotheses.
#pragma once

#include <vector>

#include "stats/test.hpp"

namespace qkspec::stats {

enum class Correction {
  BenjaminiHochberg,   // false-discovery rate, for independent or positively dependent tests
  BenjaminiYekutieli,  // false-discovery rate, under any dependence
  Holm,                // family-wise error rate
  Bonferroni,          // family-wise error rate; never more powerful than Holm
};

struct Adjusted {
  std::vector<double> q;  // in input order
  std::size_t family_size = 0;
  std::string method;
};

/// A missing p (NaN) stays missing and is not counted in the family, as in R.
Adjusted adjust(Sample p, Correction correction = Correction::BenjaminiHochberg);

}  // namespace qkspec::stats
