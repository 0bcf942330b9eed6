// The procedures of `qkspec stats` and of Python's qkspec.stats: stats/, applied to the columns of
// a table. Rows with a missing value are left out, with a warning.
#pragma once

#include "qk/options/settings.hpp"
#include "qk/support/names.hpp"
#include "stats/adjust.hpp"

namespace qkspec::statistics {

enum class Procedure { MannWhitney, Permutation, Spearman, Pearson, Bootstrap, Adjust };
inline constexpr Names<Procedure, 6> kProcedures{
    "procedure", {"mann-whitney", "permutation", "spearman", "pearson", "bootstrap", "adjust"}};
inline constexpr Names<stats::Alternative, 3> kAlternatives{"alternative",
                                                            {"greater", "less", "two-sided"}};
inline constexpr Names<stats::Correction, 4> kCorrections{"method",
                                                          {"bh", "by", "holm", "bonferroni"}};

struct StatsOptions {
  // The names of columns.
  std::optional<std::string> value{};
  std::optional<std::string> group{};
  std::optional<std::string> pair{};
  std::optional<std::string> x{};
  std::optional<std::string> y{};
  std::vector<std::string> controls{};
  std::optional<std::string> cluster{};

  stats::Alternative alternative = stats::Alternative::TwoSided;
  std::optional<std::size_t> draws{};
  std::uint64_t seed = 0;
  stats::Correction method = stats::Correction::BenjaminiHochberg;
};
Settings settings_of(StatsOptions& options);

/// Whether the procedure reads the option of that name.
bool uses(Procedure procedure, std::string_view option);

/// The result as one JSON object. Move a large table in: it is freed before the arithmetic starts.
std::string result_json(Procedure procedure, Table table, const StatsOptions& options);

/// Prints the same fields, one a line. For Adjust it prints the table with a new column, q.
void print_result(Procedure procedure, Table table, const StatsOptions& options);

}  // namespace qkspec::statistics
