#include "bench/report/charts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "qk/scan/summary.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

Style style_of(const Recipe& arm) { return static_cast<Style>(arm.arm); }

// Step 0 has no place on a logarithmic axis; Pythia's step 1 has the same weights.
Axis training_steps() { return {"training step", true}; }

}  // namespace

std::string short_name(const ScannedModel& model) {
  return model.label.substr(model.label.find('/') + 1);
}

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

Table rows_of_head(const Table& table, const ScannedModel& model, size_t row) {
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

Chart percentiles_by_model(std::vector<ScannedModel> models) {
  std::stable_sort(models.begin(), models.end(), [](const ScannedModel& a, const ScannedModel& b) {
    return a.rotary() && !b.rotary();
  });
  Chart chart{"The top five previous-token heads",
              {"percentile of D_head within the model (0 to 1)"},
              {""}};
  Trace medians{"median", Mark::Ticks, kInk};
  for (const ScannedModel& model : models) {
    const auto y = static_cast<double>(chart.y.categories.size());
    const std::vector<double> top = scan::top_percentiles(model.heads, 5);
    chart.y.categories.push_back(short_name(model));
    chart.traces.push_back({kPositions.of(model.positions), Mark::Points,
                            static_cast<Style>(model.positions), top, std::vector(top.size(), y)});
    medians.add(stats::median(top), y);
  }
  chart.traces.push_back(medians);
  chart.file = "clustering";
  return chart;
}

Chart permutation_distribution(const std::vector<double>& rope, const std::vector<double>& other) {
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

Chart by_head(const std::vector<ScannedModel>& models, const std::string& x, const std::string& y) {
  Chart chart{
      fmt::format("{} against {}, by head", y, x), {describe_column(x)}, {describe_column(y)}};
  for (const ScannedModel& model : models)
    chart.traces.push_back(
        {short_name(model), Mark::Dots, chart.traces.size(), model[x], model[y]});
  // The largest cloud goes underneath, where it cannot bury the others.
  std::stable_sort(chart.traces.begin(), chart.traces.end(),
                   [](const Trace& a, const Trace& b) { return a.x.size() > b.x.size(); });
  return chart;
}

Chart head_map(const ScannedModel& model, const std::string& measure) {
  return {describe_column(measure),
          {"head"},
          {"layer"},
          {{"", Mark::Cells, 0, model["head"], model["layer"], model[measure]}}};
}

Chart eigenvalue_cloud(const ScannedModel& model, size_t row) {
  const Table values = rows_of_head(model.eigenvalues, model, row);
  Chart chart{fmt::format("The eigenvalues of head {}", model.head_name(row)), {"Re λ"}, {"Im λ"}};
  if (values.has("null_re"))
    chart.traces.push_back({"a draw of its null", Mark::Points, kGrey, values.numbers("null_re"),
                            values.numbers("null_im")});
  chart.traces.push_back({"the head", Mark::Points, 0, values.numbers("re"), values.numbers("im")});
  return chart;
}

Charts checkpoint_curves(const std::vector<Series>& all) {
  Charts charts;
  for (const Series& series : all) {
    charts.push_back(
        {"The eventual previous-token head of " + series.label,
         training_steps(),
         {"share, or percentile (0 to 1)"},
         {{"prev", Mark::Line, 0, series.step, series.prev},
          {"rope_imag_frac percentile", Mark::Line, 1, series.step, series.phase_percentile}}});
  }
  return charts;
}

Charts median_curves(const std::vector<Series>& all) {
  Chart chart{"The median head through training", training_steps(), {"median D_head"}};
  for (const Series& series : all) {
    const Style style = chart.traces.size() / 2;
    const auto onset = series.behaviour_onset();
    chart.traces.push_back({series.label, Mark::Line, style, series.step, series.median_d_head});
    chart.traces.push_back(
        {"the behaviour's onset", Mark::Rule, kGrey, {onset ? series.step[*onset] : kMissing}});
  }
  return {chart};
}

Charts formation_by_arm(Evidence& evidence, std::span<const Recipe> arms,
                        const toy::FormationRule& rule) {
  Chart chart{"When induction forms, a point a seed", {"training step"}, {""}};
  Trace means{"mean", Mark::Ticks, kInk};
  Trace unformed{"not formed by then", Mark::Points, kGrey};
  for (const Recipe& arm : arms) {
    const std::vector<Run> runs = evidence.runs(arm);
    const auto y = static_cast<double>(chart.y.categories.size());
    chart.y.categories.push_back(arm_name(arm));
    Trace formed{"", Mark::Points, style_of(arm)};
    for (size_t i = 0; i < runs.size(); ++i) {
      const Table& table = *runs[i].table;
      const auto step = rule.step(table);
      const double spread =
          0.6 * ((static_cast<double>(i) + 0.5) / static_cast<double>(runs.size()) - 0.5);
      (step ? formed : unformed).add(step.value_or(table.numbers("step").back()), y + spread);
    }
    if (formed.x.size() == runs.size()) means.add(stats::mean(formed.x), y);
    chart.traces.push_back(formed);
  }
  if (!unformed.x.empty()) chart.traces.push_back(unformed);
  chart.traces.insert(chart.traces.end(), {means, {"", Mark::Rule, kGrey, {0}}});
  return {chart};
}

Chart run_curves(Evidence& evidence, const std::vector<Recipe>& arms, const std::string& column) {
  Chart chart{
      column + " through training, a line a seed", {"training step"}, {describe_column(column)}};
  for (const Recipe& arm : arms) {
    for (const Run& run : evidence.runs(arm))
      chart.traces.push_back({arm_name(arm), Mark::Line, style_of(arm), run["step"], run[column]});
  }
  return chart;
}

Chart solver_race(const Table& summary) {
  Chart chart{"Eigenvalues of small nonsymmetric matrices",
              {"speed over the fastest peer's"},
              {""},
              {{"", Mark::Rule, kGrey, {1}}}};
  std::vector<std::string>& sets = chart.y.categories;
  for (size_t row = 0; row < summary.rows(); ++row) {
    if (std::isnan(summary.numbers("speedup")[row])) continue;
    if (sets.empty() || sets.back() != summary.text("matrices", row))
      sets.push_back(summary.text("matrices", row));
    const std::string solver = summary.text("solver", row);
    auto trace = std::ranges::find(chart.traces, solver, &Trace::name);
    if (trace == chart.traces.end())
      trace = chart.traces.insert(trace, {solver, Mark::Points, chart.traces.size() - 1});
    trace->add(summary.numbers("speedup")[row], static_cast<double>(sets.size() - 1));
  }
  return chart;
}

}  // namespace qkspec::bench
