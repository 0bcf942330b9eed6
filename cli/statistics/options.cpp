#include <algorithm>

#include "cli/statistics/procedures.hpp"
#include "qk/support/contains.hpp"
#include "stats/intervals.hpp"
#include "stats/permutation.hpp"

namespace qkspec::statistics {
namespace {

constexpr std::uint64_t kMaxDraws = 100'000'000;

struct Use {
  Setting setting;
  std::vector<Procedure> by;
};

std::vector<Use> uses_of(StatsOptions& o) {
  using enum Procedure;
  return {
      {{"value", "COL", "the column of values to compare, average or adjust", field::text(o.value)},
       {MannWhitney, Permutation, Bootstrap, Adjust}},
      {{"group", "COL", "the column that puts each row in one of two groups", field::text(o.group)},
       {MannWhitney, Permutation}},
      {{"pair", "COL",
        "match the two groups' rows by this column, such as a seed, and test the differences",
        field::text(o.pair)},
       {MannWhitney, Permutation}},
      {{"x", "COL", "the first column of a correlation", field::text(o.x)}, {Spearman, Pearson}},
      {{"y", "COL", "the second column of a correlation", field::text(o.y)}, {Spearman, Pearson}},
      {{"control", "COL", "correlate only what this column does not explain",
        field::text(o.controls)},
       {Spearman, Pearson}},
      {{"alternative", "WAY",
        "{}; greater tests for a positive correlation, or for larger values in the file's first group",
        field::choice(o.alternative, kAlternatives)},
       {MannWhitney, Permutation, Spearman, Pearson}},
      {{"cluster", "COL", "make the bootstrap draw together the rows that are equal in this column",
        field::text(o.cluster)},
       {Bootstrap}},
      {{"draws", "N",
        fmt::format(
            "random draws for a permutation test that is too large to be exact (default: {}), or for the bootstrap (default: {})",
            stats::PermutationOptions().draws, stats::BootstrapOptions().resamples),
        field::count(o.draws, 1, kMaxDraws)},
       {Permutation, Bootstrap}},
      {{"seed", "N", "the seed of those draws", field::seed(o.seed)}, {Permutation, Bootstrap}},
      {{"method", "NAME",
        "how to adjust: bh (Benjamini-Hochberg), by (Benjamini-Yekutieli), holm or bonferroni",
        field::choice(o.method, kCorrections)},
       {Adjust}}};
}

}  // namespace

Settings settings_of(StatsOptions& options) {
  Settings settings;
  for (const Use& use : uses_of(options)) settings.push_back(use.setting);
  return settings;
}

bool uses(Procedure procedure, std::string_view option) {
  StatsOptions any;
  return std::ranges::any_of(uses_of(any), [&](const Use& use) {
    return use.setting.name == option && contains(use.by, procedure);
  });
}

}  // namespace qkspec::statistics
