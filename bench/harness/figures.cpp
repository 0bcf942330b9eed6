#include "bench/harness/figures.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "qk/scan/summary.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

Style style_of(const std::string& arm) {
  const std::array<std::string, 6> penalties{"free", "sym", "imag", "placebo", "tied"};
  return static_cast<Style>(
      std::find(penalties.begin(), penalties.end() - 1, arm.substr(arm.find(' ') + 1)) -
      penalties.begin());
}

// Step 0 has no place on a logarithmic axis; Pythia's step 1 has the same weights.
Axis training_steps() { return {"training step", true}; }

}  // namespace

std::string short_name(const Model& model) { return model.label.substr(model.label.find('/') + 1); }

std::string describe_column(const std::string& column) {
  const std::map<std::string, std::string> units{{"prev", "share of attention"},
                                                 {"ind", "share of attention"},
                                                 {"D_head", "imaginary share of the spectrum"},
                                                 {"dir_frac", "antisymmetric share of M"},
                                                 {"rope_imag_frac", "share in the phase"},
                                                 {"ce_pred", "loss, nats"},
                                                 {"dInd_rope", "rise in the loss, nats"},
                                                 {"dICL_sym", "rise in the loss, nats"}};
  return units.contains(column) ? fmt::format("{} ({})", column, units.at(column)) : column;
}

Table rows_of_head(const Table& table, const Model& model, size_t row) {
  std::vector<size_t> rows;
  if (table.rows() == 0) return table;
  const std::vector<double>& layers = table.numbers("layer");
  const std::vector<double>& heads = table.numbers("head");
  const std::pair wanted(model["layer"][row], model["head"][row]);
  for (size_t i = 0; i < table.rows(); ++i) {
    if (std::pair(layers[i], heads[i]) == wanted) rows.push_back(i);
  }
  return table.select(rows);
}

Figure percentiles_by_model(std::vector<Model> models) {
  std::stable_sort(models.begin(), models.end(),
                   [](const Model& a, const Model& b) { return a.rotary() && !b.rotary(); });
  Figure figure{"The top five previous-token heads",
                {"percentile of D_head within the model (0 to 1)"},
                {""}};
  Trace medians{"median", Mark::Ticks, kInk};
  for (const Model& model : models) {
    const auto y = static_cast<double>(figure.y.categories.size());
    const std::vector<double> top = scan::top_percentiles(model.heads, 5);
    figure.y.categories.push_back(short_name(model));
    figure.traces.push_back({kPositions.of(model.positions), Mark::Points,
                             static_cast<Style>(model.positions), top, std::vector(top.size(), y)});
    medians.add(stats::median(top), y);
  }
  figure.traces.push_back(medians);
  figure.file = "clustering";
  return figure;
}

Figure permutation_distribution(const std::vector<double>& rope, const std::vector<double>& other) {
  constexpr size_t kMostUnits = 20;
  constexpr double kBin = 0.025;
  std::vector<double> all = rope;
  all.insert(all.end(), other.begin(), other.end());
  std::map<double, double> counts;
  for (size_t chosen = 0; all.size() <= kMostUnits && chosen < size_t{1} << all.size(); ++chosen) {
    if (static_cast<size_t>(std::popcount(chosen)) != rope.size()) continue;
    std::array<std::vector<double>, 2> sides;
    for (size_t i = 0; i < all.size(); ++i) sides[chosen >> i & 1].push_back(all[i]);
    ++counts[kBin * std::round((stats::mean(sides[1]) - stats::mean(sides[0])) / kBin)];
  }
  Trace splits{"every labelling", Mark::Columns, kGrey};
  for (const auto& [difference, count] : counts) splits.add(difference, count);
  return {"The permutation distribution, at k = 5",
          {"mean score of RoPE less that of the rest"},
          {"labellings"},
          {splits, {"observed", Mark::Rule, 1, {stats::mean(rope) - stats::mean(other)}}}};
}

Figure by_head(const std::vector<Model>& models, const std::string& x, const std::string& y) {
  Figure figure{
      fmt::format("{} against {}, by head", y, x), {describe_column(x)}, {describe_column(y)}};
  for (const Model& model : models)
    figure.traces.push_back(
        {short_name(model), Mark::Dots, figure.traces.size(), model[x], model[y]});
  // The largest cloud goes underneath, where it cannot bury the others.
  std::stable_sort(figure.traces.begin(), figure.traces.end(),
                   [](const Trace& a, const Trace& b) { return a.x.size() > b.x.size(); });
  return figure;
}

Figure head_map(const Model& model, const std::string& measure) {
  return {describe_column(measure),
          {"head"},
          {"layer"},
          {{"", Mark::Cells, 0, model["head"], model["layer"], model[measure]}}};
}

Figure eigenvalue_cloud(const Model& model, size_t row) {
  const Table values = rows_of_head(model.eigenvalues, model, row);
  Figure figure{
      fmt::format("The eigenvalues of head {}", model.head_name(row)), {"Re λ"}, {"Im λ"}};
  if (values.has("null_re"))
    figure.traces.push_back({"a draw of its null", Mark::Points, kGrey, values.numbers("null_re"),
                             values.numbers("null_im")});
  figure.traces.push_back(
      {"the head", Mark::Points, 0, values.numbers("re"), values.numbers("im")});
  return figure;
}

Figures checkpoint_curves(const Inputs& inputs) {
  Figures figures;
  for (const Series& series : inputs.series) {
    figures.push_back(
        {"The eventual previous-token head of " + series.label,
         training_steps(),
         {"share, or percentile (0 to 1)"},
         {{"prev", Mark::Line, 0, series.step, series.prev},
          {"rope_imag_frac percentile", Mark::Line, 1, series.step, series.phase_percentile}}});
  }
  return figures;
}

Figures median_curves(const Inputs& inputs) {
  Figure figure{"The median head through training", training_steps(), {"median D_head"}};
  for (const Series& series : inputs.series) {
    const Style style = figure.traces.size() / 2;
    const auto onset = series.behaviour_onset();
    figure.traces.push_back({series.label, Mark::Line, style, series.step, series.median_d_head});
    figure.traces.push_back(
        {"the behaviour's onset", Mark::Rule, kGrey, {onset ? series.step[*onset] : kMissing}});
  }
  return {figure};
}

Figures formation_by_arm(const Inputs& inputs) {
  Figure figure{"When induction forms, a point a seed", {"training step"}, {""}};
  Trace means{"mean", Mark::Ticks, kInk};
  Trace unformed{"not formed by then", Mark::Points, kGrey};
  for (const auto& [arm, runs] : inputs.arms) {
    const auto y = static_cast<double>(figure.y.categories.size());
    figure.y.categories.push_back(arm);
    Trace formed{"", Mark::Points, style_of(arm)};
    for (size_t i = 0; i < runs.size(); ++i) {
      const Table& table = runs[i].for_formation();
      const auto step = inputs.formation.step(table);
      const double spread =
          0.6 * ((static_cast<double>(i) + 0.5) / static_cast<double>(runs.size()) - 0.5);
      (step ? formed : unformed).add(step.value_or(table.numbers("step").back()), y + spread);
    }
    if (formed.x.size() == runs.size()) means.add(stats::mean(formed.x), y);
    figure.traces.push_back(formed);
  }
  if (!unformed.x.empty()) figure.traces.push_back(unformed);
  figure.traces.insert(figure.traces.end(), {means, {"", Mark::Rule, kGrey, {0}}});
  return {figure};
}

Figure run_curves(const Inputs& inputs, const std::vector<std::string>& arms,
                  const std::string& column) {
  Figure figure{
      column + " through training, a line a seed", {"training step"}, {describe_column(column)}};
  for (const std::string& arm : arms) {
    for (const Run& run : inputs.arms.at(arm))
      figure.traces.push_back(
          {arm, Mark::Line, style_of(arm), run.table.numbers("step"), run.table.numbers(column)});
  }
  return figure;
}

}  // namespace qkspec::bench
