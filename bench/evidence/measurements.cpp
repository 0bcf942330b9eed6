#include "bench/evidence/measurements.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "qk/support/contains.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

// The place of the largest value; nothing if one is missing.
std::optional<size_t> peak(const std::vector<double>& values) {
  if (std::isnan(stats::sum(values))) return std::nullopt;
  return std::max_element(values.begin(), values.end()) - values.begin();
}

// Adds a measure to each head's history, from its values by row and then by head.
void add_measure(std::vector<HeadHistory>& heads, const char* measure,
                 const std::vector<std::vector<double>>& rows) {
  std::vector<std::vector<double>> percentiles;
  std::vector<double> medians;
  bool measured = false;
  for (std::vector<double> values : rows) {
    percentiles.push_back(schema::percentiles(values));
    measured |= std::erase_if(values, [](double x) { return std::isnan(x); }) < heads.size();
    medians.push_back(stats::median(values));
  }
  for (size_t head = 0; measured && head < heads.size(); ++head) {
    const auto own = [&](const std::vector<std::vector<double>>& all) {
      std::vector<double> values(all.size());
      for (size_t row = 0; row < all.size(); ++row) values[row] = all[row][head];
      return values;
    };
    heads[head].table.set(measure, own(rows));
    heads[head].table.set(column::percentile(measure), own(percentiles));
    heads[head].table.set(column::median(measure), medians);
  }
}

}  // namespace

bool ScannedModel::in_paper() const { return contains(seven_models(), label); }

std::string ScannedModel::short_name() const { return label.substr(label.find('/') + 1); }

std::string ScannedModel::head_name(size_t row) const { return schema::head_name(heads, row); }

std::vector<size_t> ScannedModel::ranked_by(std::string_view name) const {
  return schema::ranked_by((*this)[name]);
}

bool Run::has_heads_at(size_t row) const {
  const auto has = [&](const char* measure) {
    return std::isfinite(stats::sum(heads_at(measure, row)));
  };
  return has(column::kPrev) && has(column::kDHead) &&
         (recipe.positions != Positions::Rope || has(column::kRopeImagFrac));
}

std::optional<size_t> Run::settled_row(double steps) const {
  const auto formed = schema::loss_below(schema::kFormationLoss, kFineInterval).step(*table);
  return first_where((*this)["step"],
                     [&](double step) { return formed && step >= *formed + steps; });
}

const std::vector<double>& Run::of_head(std::string_view measure, size_t head) const {
  return (*this)[column::of_head(measure, head / recipe.shape.heads, head % recipe.shape.heads)];
}

std::vector<double> Run::heads_at(std::string_view measure, size_t row) const {
  std::vector<double> values(recipe.shape.all_heads());
  for (size_t head = 0; head < values.size(); ++head) values[head] = of_head(measure, head)[row];
  return values;
}

double Run::of_best_prev_head(std::string_view measure) const {
  const auto best = peak(heads_at(column::kPrev, table->rows() - 1));
  return best ? of_head(measure, *best).back() : kMissing;
}

double Run::best_prev_kernel_peak() const {
  std::vector<double> kernel(column::kKernelOffsets);
  for (size_t back = 0; back < kernel.size(); ++back)
    kernel[back] = of_best_prev_head(column::kernel_back(back));
  const auto back = peak(kernel);
  return back ? 0 - static_cast<double>(*back) : kMissing;
}

CurveGap curve_gap(const Run& run, const Run& reference, double last_step) {
  const auto formed = schema::kPaperFormation.step(*reference.table);
  CurveGap gap;
  for (size_t row = 0; row < reference.table->rows(); ++row) {
    const double step = reference["step"][row];
    const auto same = first_where(run["step"], [&](double other) { return other == step; });
    double& worst = formed && step >= *formed ? gap.after : gap.before;
    if (same && step <= last_step)
      worst =
          std::max(worst, std::abs(run[column::kCePred][*same] - reference[column::kCePred][row]));
  }
  return gap;
}

std::optional<size_t> HeadHistory::behaviour_onset(double level) const {
  return first_where((*this)[column::kPrev], [=](double prev) { return prev >= level; });
}

std::vector<HeadHistory> head_histories(const Table& run) {
  Table steps(run.source);
  steps.set("step", run.numbers("step"));
  std::vector<HeadHistory> heads;
  std::vector<std::pair<size_t, size_t>> places;
  for (size_t layer = 0; run.has(column::of_head(column::kPrev, layer, 0)); ++layer) {
    for (size_t head = 0; run.has(column::of_head(column::kPrev, layer, head)); ++head) {
      heads.push_back({fmt::format("{}.{}", layer, head), steps});
      places.emplace_back(layer, head);
    }
  }
  for (const char* measure : column::kFollowedMeasures) {
    std::vector rows(run.rows(), std::vector(heads.size(), kMissing));
    for (size_t i = 0; i < heads.size(); ++i) {
      const std::string name = column::of_head(measure, places[i].first, places[i].second);
      if (!run.has(name)) continue;
      const std::vector<double>& values = run.numbers(name);
      for (size_t row = 0; row < rows.size(); ++row) rows[row][i] = values[row];
    }
    add_measure(heads, measure, rows);
  }
  return heads;
}

std::vector<HeadHistory> head_histories(const std::map<double, ScannedModel>& checkpoints) {
  const ScannedModel& last = checkpoints.rbegin()->second;
  const auto values_of = [](const ScannedModel& model, const char* measure) {
    return model.heads.has(measure) ? model[measure] : std::vector(model.heads.rows(), kMissing);
  };
  std::vector<double> steps;
  std::vector<double> scores;
  for (const auto& [step, model] : checkpoints) {
    if (model["layer"] != last["layer"] || model["head"] != last["head"])
      fail("{}: the checkpoints of {} differ in shape; give each model its own name",
           model.heads.source, model.label);
    steps.push_back(step);
    scores.push_back(values_of(model, column::kIclScore)[0]);
  }
  Table shared(last.heads.source);
  shared.set("step", steps);
  if (first_where(scores, [](double score) { return !std::isnan(score); }))
    shared.set(column::kIclScore, scores);
  std::vector<HeadHistory> heads;
  for (size_t row = 0; row < last.heads.rows(); ++row)
    heads.push_back({last.head_name(row), shared, last.label});
  for (const char* measure : column::kFollowedMeasures) {
    std::vector<std::vector<double>> rows;
    rows.reserve(checkpoints.size());
    for (const auto& [step, model] : checkpoints) rows.push_back(values_of(model, measure));
    add_measure(heads, measure, rows);
  }
  return heads;
}

HeadHistory eventual_prev_head(std::vector<HeadHistory> heads) {
  std::vector<double> last(heads.size());
  std::ranges::transform(heads, last.begin(),
                         [](const auto& head) { return head[column::kPrev].back(); });
  return std::move(heads.at(schema::ranked_by(last).at(0)));
}

std::string plain_name(Positions positions) {
  return std::array{"learned positions", "RoPE", "ALiBi", "no positions"}.at(
      static_cast<std::size_t>(positions));
}

std::string plain_name(Recipe arm) {
  constexpr std::array kConstraints{"", ", kept symmetric", ", without its phase",
                                    ", with a placebo penalty", ", symmetric by design"};
  std::string name = plain_name(arm.positions) + kConstraints.at(static_cast<std::size_t>(arm.arm));
  const train::Variant usual;
  if (std::exchange(arm.variant.denominator, usual.denominator) != usual.denominator)
    name += ", exact gradient";
  if (std::exchange(arm.variant.qk_bias, usual.qk_bias) != usual.qk_bias) name += ", no biases";
  // Any other setting keeps the spelling of its option.
  Recipe plain = train::defaults_for(arm);
  plain.positions = arm.positions;
  plain.arm = arm.arm;
  const std::string rest = arm_name(arm).substr(arm_name(plain).size());
  return rest.empty() ? name : name + ',' + rest;
}

}  // namespace qkspec::bench
