#include "bench/report/charts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include <array>
#include "qk/schema/fingerprint.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {

using std::size_t;

std::string describe_column(const std::string& name) {
  const column::Measure* measure = column::find_measure(name);
  return measure != nullptr ? fmt::format("{} ({})", measure->unit, name) : name;
}

Axis axis_of(const std::string& name) {
  Axis axis{describe_column(name)};
  if (name.ends_with(column::kLoss))
    return axis;  // on text it is never near 0, and small gaps matter
  if (const column::Measure* measure = column::find_measure(name))
    axis.covers = {measure->from, measure->to};
  return axis;
}

Shading shading_of(const std::string& name) {
  const column::Measure* measure = column::find_measure(name);
  if (measure == nullptr) return {};
  return {measure->neutral, measure->to - measure->neutral, measure->from < measure->neutral};
}

Style style_of(Positions positions) {
  return std::array{kWithLearned, kWithRope, kWithAlibi, kControl}.at(
      static_cast<std::size_t>(positions));
}

Style style_of(const Recipe& arm) {
  if (arm.arm == train::Arm::Free) return style_of(arm.positions);
  if (arm.variant.denominator == train::Denominator::Live) return kControl;
  if (arm.arm == train::Arm::Sym) return kKeptSymmetric;
  return arm.arm == train::Arm::Imag ? kWithoutPhase : kControl;
}

Style nth_style(std::size_t n) {
  return std::array{kMeasured, kMeasuredLight, kMeasuredDark}[n % 3];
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

Models rope_first(Models models) {
  std::stable_partition(models.begin(), models.end(), std::mem_fn(&ScannedModel::rotary));
  return models;
}

namespace {

Chart top_heads_by_model(const Models& models, const char* measure) {
  Chart chart{"The top five previous-token heads",
              {fmt::format("rank by {} in its model (1 is the most)", column::meaning(measure))},
              {""}};
  chart.x.covers = {0, 1};
  Trace medians{"median", Mark::Ticks, kInk};
  for (const ScannedModel& model : models) {
    const auto y = static_cast<double>(chart.y.categories.size());
    const std::vector<double> top =
        schema::top_percentiles(model.heads, schema::kTopHeads, measure);
    chart.y.categories.push_back(model.short_name());
    chart.traces.push_back({plain_name(model.kind.positions), Mark::Points,
                            style_of(model.kind.positions), top, std::vector(top.size(), y)});
    medians.add(stats::median(top), y);
  }
  chart.traces.push_back(medians);
  return chart;
}

}  // namespace

Chart sizes_by_model(const Models& models) {
  Chart chart = top_heads_by_model(rope_first(models), column::kSpectralRadius);
  chart.file = "size-fingerprint";
  chart.caption =
      "Further right, a head's largest eigenvalue is larger than those of the model's other heads. "
      "Single heads can lie on the other side from their model's median.";
  return chart;
}

Chart percentiles_by_model(Models models, const Paper& paper) {
  models = rope_first(std::move(models));
  Chart chart = top_heads_by_model(models, column::kDHead);
  Trace printed{"the paper's median", Mark::Rings, kInk};
  for (size_t row = 0; row < models.size(); ++row) {
    if (const Printed* score = paper.find("clustering", models[row].label + " score"))
      printed.add(score->value, static_cast<double>(row) + 0.3);
  }
  if (!printed.x.empty()) chart.traces.push_back(printed);
  chart.file = "clustering";
  chart.caption =
      "Further right, a head is more rotational than the model's other heads. "
      "Among decoders, the paper expects the RoPE models on the right, and all others on the left.";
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
  return {
      "The permutation distribution, at k = 5",
      {"mean score of RoPE less that of the rest"},
      {.label = "labellings", .whole = true},
      {splits, {"observed", Mark::Rule, kMeasured, {stats::mean(rope) - stats::mean(other)}}},
      "",
      "Each column counts the ways to call as many models (or families) RoPE that give this difference. p is the share at or beyond the observed line."};
}

Chart by_head(const Models& models, const std::string& x, const std::string& y,
              std::string caption) {
  Chart chart{capitalised(column::meaning(y)) + " against " + column::meaning(x), axis_of(x),
              axis_of(y)};
  const bool mixed = std::ranges::any_of(models, [&](const ScannedModel& model) {
    return model.kind.positions != models[0].kind.positions;
  });
  for (const ScannedModel& model : models) {
    const size_t n = chart.traces.size();
    chart.traces.push_back({.name = model.short_name(),
                            .mark = Mark::Dots,
                            .style = mixed ? style_of(model.kind.positions) : nth_style(n),
                            .x = model[x],
                            .y = model[y],
                            .pattern = n});
  }
  chart.caption = std::move(caption);
  // The largest cloud goes underneath, where it cannot bury the others.
  std::stable_sort(chart.traces.begin(), chart.traces.end(),
                   [](const Trace& a, const Trace& b) { return a.x.size() > b.x.size(); });
  return chart;
}

Chart head_map(const Table& heads, const std::string& column) {
  return {.title = fmt::format("{} ({})", capitalised(column::meaning(column)), column),
          .x = {"head"},
          .y = {"layer"},
          .traces = {{"", Mark::Cells, kMeasured, heads.numbers("head"), heads.numbers("layer"),
                      heads.numbers(column)}},
          .caption = "Each cell is a head, and a stronger blue is more.",
          .shading = shading_of(column)};
}

Chart eigenvalue_cloud(const ScannedModel& model, size_t row) {
  const Table values = rows_of_head(model.eigenvalues, model, row);
  Chart chart{"The eigenvalues of head " + model.head_name(row), {"real part"}, {"imaginary part"}};
  chart.caption = "Eigenvalues far above or below the middle line make a head rotational.";
  chart.traces.push_back({"", Mark::Level, kGrey, {}, {0}});
  if (schema::is_measured(values, "null_re")) {
    chart.traces.push_back(
        {"its null", Mark::Rings, kGrey, values.numbers("null_re"), values.numbers("null_im")});
    chart.caption += " Its null is a random head with the same singular values.";
  }
  chart.traces.push_back(
      {"the head", Mark::Points, kMeasured, values.numbers("re"), values.numbers("im")});
  double radius = 0;  // one scale for both axes, so that angles are true
  for (const Trace& trace : chart.traces) {
    for (size_t i = 0; i < trace.x.size(); ++i)
      radius = std::fmax(radius, std::fmax(std::abs(trace.x[i]), std::abs(trace.y[i])));
  }
  chart.x.covers = chart.y.covers = {-radius, radius};
  chart.square = true;
  return chart;
}

}  // namespace qkspec::bench
