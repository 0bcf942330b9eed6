// What a researcher wants first from a heads table or an effects table.
#pragma once

#include "qk/table/table.hpp"

namespace qkspec::scan {

/// The revision column of a scan of seeded Gaussian weights.
inline constexpr std::string_view kUntrained = "untrained";
/// The least `prev` or `ind` at which a head counts as a previous-token or an induction head.
inline constexpr double kLeastAttention = 0.25;

/// A row's model, marked if the row is of an encoder: the stacks of one model are measured apart.
std::string stack_name(const Table& table, std::size_t row);
/// Such as "5.2", or "3.10+3.2".
std::string head_name(const Table& table, std::size_t row);

/// Rows from the highest value down; ties keep their order, and missing values come last.
std::vector<std::size_t> ranked_by(const std::vector<double>& values);
/// Ascending rank, ties averaged, over the number of values that are not missing.
std::vector<double> percentiles(const std::vector<double>& values);

/// The percentiles of a model's top k heads by `prev`. Their median is its score.
std::vector<double> top_percentiles(const Table& heads, std::size_t k,
                                    const std::string& measure = "D_head");

/// For each checkpoint, its top previous-token and induction heads, and its fingerprint. Empty for
/// a scan of weights alone.
std::string summarise_heads(const Table& heads);
/// For each checkpoint and effect, the heads that matter most.
std::string summarise_effects(const Table& effects);

/// The effects that an ablation can measure.
std::vector<std::string> effect_columns();
/// The column that holds an effect's "sequences" or "baseline".
std::string column_beside(const Table& effects, const std::string& effect, const std::string& name);

}  // namespace qkspec::scan
