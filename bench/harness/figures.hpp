// The figures that claims and reports show.
#pragma once

#include "bench/harness/inputs.hpp"

namespace qkspec::bench {

/// The D_head percentiles of each model's top five previous-token heads, and their median.
Figure percentiles_by_model(std::vector<Model> models);
/// The difference of means under every way to label as many of the units RoPE.
Figure permutation_distribution(const std::vector<double>& rope, const std::vector<double>& other);

/// One column against another, a dot a head.
Figure by_head(const std::vector<Model>& models, const std::string& x, const std::string& y);
/// A measure over the layers and heads.
Figure head_map(const Model& model, const std::string& measure);
/// One head's eigenvalues, and one draw of its null if the scan had one.
Figure eigenvalue_cloud(const Model& model, std::size_t row);

Figures checkpoint_curves(const Inputs& inputs);
Figures median_curves(const Inputs& inputs);

Figures formation_by_arm(const Inputs& inputs);
/// A column of each run through training.
Figure run_curves(const Inputs& inputs, const std::vector<std::string>& arms,
                  const std::string& column);

/// The rows of a long table that belong to one head of a model.
Table rows_of_head(const Table& table, const Model& model, std::size_t row);
/// Without its publisher.
std::string short_name(const Model& model);
/// What a column is, with its unit.
std::string describe_column(const std::string& column);

}  // namespace qkspec::bench
