// The charts that several claims, or a claim and a report of tables, show.
#pragma once

#include "bench/evidence/formation.hpp"
#include "bench/evidence/paper.hpp"
#include "bench/report/document.hpp"
#include "bench/report/text.hpp"

namespace qkspec::bench {

/// The models with RoPE and then the others, each in their own order.
Models rope_first(Models models);
/// The ranks by rotation of each model's top five previous-token heads, their median, and the score
/// that the paper prints.
Chart percentiles_by_model(Models models, const Paper& paper);
/// Those heads' ranks by the size of their largest eigenvalue, and their median.
Chart sizes_by_model(const Models& models);
/// The difference of means under every way to label as many of the units RoPE.
Chart permutation_distribution(const std::vector<double>& rope, const std::vector<double>& other);

/// One column against another, a dot a head.
Chart by_head(const Models& models, const std::string& x, const std::string& y,
              std::string caption);
/// A column over the layers and heads, on a scale that is the same for every model.
Chart head_map(const Table& heads, const std::string& column);
/// One head's eigenvalues, and one draw of its null if the scan had one.
Chart eigenvalue_cloud(const ScannedModel& model, std::size_t row);

/// The eventual previous-token head through training.
Chart checkpoint_curves(const HeadHistory& series);
Chart median_curves(const std::vector<HeadHistory>& all);

/// A point for each run, in a row for each arm.
Chart formation_by_arm(const Formations& formations);
Chart formation_by_arm(const std::vector<Run>& runs, const schema::FormationRule& rule);
/// A column of each run through training, over the same column of the author's runs. Runs
/// on the paper's task are drawn only until the last of them has settled.
Chart run_curves(const std::vector<Run>& runs, const std::string& column, std::string caption,
                 const std::vector<Run>& authors = {});

/// How a chart shows an arm, whose seed is 0.
struct ArmLook {
  Recipe arm;
  std::string name;
  Style style;
};
using ArmLooks = std::vector<ArmLook>;
/// For a user's own arms: names that hold only what differs between them, and a colour each.
ArmLooks contrasting_looks(const Formations& formations);
/// The colour of the nth arm of a chart.
Style arm_style(std::size_t n);
/// An arm's typical step, such as "1,080", or "over 6,000" if a run never formed.
std::string typical_step_words(const Formation& formation);
/// formation_by_arm() in these looks, with each arm's typical step written beside it.
Chart formation_of_arms(const Formations& formations, const ArmLooks& looks);
/// run_curves() in these looks, to the end. The column that shows induction marks where each run
/// formed.
Chart curves_of_arms(const std::vector<Run>& runs, const ArmLooks& looks, const std::string& column,
                     std::string caption);

/// The heads that end on top, with their behaviour and their spectra.
Charts forming_charts(const std::vector<HeadHistory>& heads);
/// Marks the score at which induction counts as formed.
void mark_induction(Chart& chart);

/// Each solver's speed against the fastest peer's.
Chart solver_race(const Table& summary);
/// The digits that each solver keeps, on each hard kind of matrix.
Chart solver_accuracy(const Table& grades);
/// race.accuracy.csv for race.csv, and likewise for a plot.
Path accuracy_path(const Path& beside);
/// Both charts, from the bench-eigen.csv in `folder`, or else in the folder `reference` beside it.
Document solver_section(const Path& folder);

/// The rows of a long table that belong to one head of a model.
Table rows_of_head(const Table& table, const ScannedModel& model, std::size_t row);
Style style_of(Positions positions);
Style style_of(const Recipe& arm);
/// For a few measurements of one kind in one chart.
Style nth_style(std::size_t n);
/// A column's name with its unit, for an axis.
std::string describe_column(const std::string& column);
/// An axis for it that reaches far enough to keep noise from looking like an effect.
Axis axis_of(const std::string& column);
Shading shading_of(const std::string& column);

}  // namespace qkspec::bench
