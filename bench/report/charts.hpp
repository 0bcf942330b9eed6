// The charts that several claims, or a claim and a report of tables, show.
#pragma once

#include "bench/evidence/evidence.hpp"
#include "bench/evidence/paper.hpp"
#include "bench/evidence/plain_names.hpp"
#include "bench/harness/chart.hpp"
#include "bench/report/text.hpp"

namespace qkspec::bench {

/// The D_head percentiles of each model's top five previous-token heads, their median, and the
/// paper's score.
Chart percentiles_by_model(std::vector<ScannedModel> models, const Paper& paper);
/// The difference of means under every way to label as many of the units RoPE.
Chart permutation_distribution(const std::vector<double>& rope, const std::vector<double>& other);

/// One column against another, a dot a head.
Chart by_head(const std::vector<ScannedModel>& models, const std::string& x, const std::string& y,
              std::string caption);
/// A column over the layers and heads, on a scale that is the same for every model.
Chart head_map(const Table& heads, const std::string& column);
/// One head's eigenvalues, and one draw of its null if the scan had one.
Chart eigenvalue_cloud(const ScannedModel& model, std::size_t row);

/// The eventual previous-token head through training.
Chart checkpoint_curves(const Series& series);
Chart median_curves(const std::vector<Series>& all);

/// The step at which a run formed, or else its last.
struct FormationPoint {
  Recipe recipe;
  double step;
  bool formed;
};
Chart formation_by_arm(const std::vector<FormationPoint>& points);
Chart formation_by_arm(const std::vector<Run>& runs, const train::FormationRule& rule);
/// A column of each run through training, over the same column of the author's runs. Unless
/// `whole`, runs on the paper's task are drawn only until the last of them has settled.
Chart run_curves(const std::vector<Run>& runs, const std::string& column, std::string caption,
                 const std::vector<Run>& authors = {}, bool whole = false);

/// The rows of a long table that belong to one head of a model.
Table rows_of_head(const Table& table, const ScannedModel& model, std::size_t row);
Style style_of(Positions positions);
Style style_of(const Recipe& arm);
/// For a few measurements of one kind in one chart.
Style nth_style(std::size_t n);
/// Without its publisher.
std::string short_name(const ScannedModel& model);
/// What a column is: "attention on the previous token".
std::string plain_column(const std::string& column);
/// Its name with its unit, for an axis.
std::string describe_column(const std::string& column);
/// An axis for it that reaches far enough to keep noise from looking like an effect.
Axis axis_of(const std::string& column);
Shading shading_of(const std::string& column);

}  // namespace qkspec::bench
