// The charts that claims and reports show.
#pragma once

#include "bench/evidence/evidence.hpp"
#include "bench/harness/chart.hpp"

namespace qkspec::bench {

/// The D_head percentiles of each model's top five previous-token heads, and their median.
Chart percentiles_by_model(std::vector<ScannedModel> models);
/// The difference of means under every way to label as many of the units RoPE.
Chart permutation_distribution(const std::vector<double>& rope, const std::vector<double>& other);

/// One column against another, a dot a head.
Chart by_head(const std::vector<ScannedModel>& models, const std::string& x, const std::string& y);
/// A measure over the layers and heads.
Chart head_map(const ScannedModel& model, const std::string& measure);
/// One head's eigenvalues, and one draw of its null if the scan had one.
Chart eigenvalue_cloud(const ScannedModel& model, std::size_t row);

Charts checkpoint_curves(const std::vector<Series>& all);
Charts median_curves(const std::vector<Series>& all);

Charts formation_by_arm(Evidence& evidence, std::span<const Recipe> arms,
                        const toy::FormationRule& rule);
/// A column of each run through training.
Chart run_curves(Evidence& evidence, const std::vector<Recipe>& arms, const std::string& column);

/// From bench-eigen's summary: each solver's speed against the fastest peer's.
Chart solver_race(const Table& summary);

/// The rows of a long table that belong to one head of a model.
Table rows_of_head(const Table& table, const ScannedModel& model, std::size_t row);
/// Without its publisher.
std::string short_name(const ScannedModel& model);
/// What a column is, with its unit.
std::string describe_column(const std::string& column);

}  // namespace qkspec::bench
