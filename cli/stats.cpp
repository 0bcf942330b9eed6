#include "cli/commands.hpp"
#include "qk/statistics/procedures.hpp"

namespace qkspec::cli {

Command stats_command() {
  return {
      "qkspec stats",
      "Run a test, a correlation, a bootstrap or a p-value correction on a table.",
      "mann-whitney|permutation|spearman|pearson|bootstrap|adjust FILE",
      2,
      2,
      {{"value", "COL", "the values to compare, average or adjust"},
       {"group", "COL", "two groups; the first met in the file is the \"greater\" one"},
       {"x", "COL", "one variable of a correlation"},
       {"y", "COL", "the other"},
       {"control", "COL", "make the correlation partial; may be repeated", true},
       one_of(statistics::kAlternatives.spellings,
              {"alternative", "WAY", "greater, less or two-sided (default)"}),
       {"cluster", "COL", "make the bootstrap resample whole clusters"},
       {"draws", "N", "Monte Carlo draws (default: 99999; bootstrap: 10000)"},
       {"seed", "N", "of those draws (default: 0)"},
       one_of(statistics::kCorrections.spellings,
              {"method", "NAME", "bh (default), by, holm or bonferroni"}),
       one_of(statistics::kDecimalMarks.spellings,
              {"decimal", "MARK", "point or comma, where a cell such as 1.400 could mean either"}),
       {"json", "", "print a JSON object"}},
      {"mann-whitney runs.csv --value step --group arm --alternative greater",
       "spearman heads.csv --x D_head --y prev --control dir_frac",
       "bootstrap heads.csv --value D_head --cluster layer",
       "adjust tests.csv --value p --method holm"},
      statistics::run_procedure};
}

}  // namespace qkspec::cli
