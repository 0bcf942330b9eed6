#include "bench/evidence/measurements.hpp"

#include <algorithm>
#include <cmath>

#include "qk/scan/summary.hpp"
#include "qk/support/lower_case.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

// The place of the largest value; nothing if one is missing.
std::optional<size_t> peak(const std::vector<double>& values) {
  if (std::isnan(stats::sum(values))) return std::nullopt;
  return std::max_element(values.begin(), values.end()) - values.begin();
}

}  // namespace

std::string ScannedModel::head_name(size_t row) const { return scan::head_name(heads, row); }

bool ScannedModel::decoder_only() const {
  if (heads.has("decoder_only") && !std::isnan((*this)["decoder_only"][0]))
    return (*this)["decoder_only"][0] != 0;
  // When scans did not yet say, BART was the one family with a decoder beside an encoder.
  const bool encoder = heads.has("stack") && lower_case(heads.text("stack", 0)) == "encoder";
  return causal() && !encoder && lower_case(family) != "bart";
}

bool ScannedModel::in_paper() const { return std::ranges::count(seven_models(), label) > 0; }

std::vector<size_t> ScannedModel::ranked_by(std::string_view column) const {
  return scan::ranked_by((*this)[column]);
}

std::vector<double> ScannedModel::percentiles(std::string_view column) const {
  return scan::percentiles((*this)[column]);
}

std::optional<size_t> Series::behaviour_onset(double threshold) const {
  return first_where(prev, [=](double value) { return value >= threshold; });
}

const char* loss_column(const Table& run) {
  return run.has("icl_score") && !run.has("ce_pred") ? "icl_score" : "ce_pred";
}

bool Run::has_heads_at(size_t row) const {
  const auto has = [&](const char* measure) {
    return std::isfinite(stats::sum(heads_at(measure, row)));
  };
  return has("prev") && has("D_head") &&
         (recipe.positions != Positions::Rope || has("rope_imag_frac"));
}

std::optional<size_t> Run::settled_row() const {
  const auto formed = train::FormationRule{kFineInterval}.step(*table);
  return first_where((*this)["step"],
                     [&](double step) { return formed && step >= *formed + kSettlingSteps; });
}

const std::vector<double>& Run::of_head(const std::string& measure, size_t head) const {
  return table->numbers(
      fmt::format("{}_{}_{}", measure, head / recipe.shape.heads, head % recipe.shape.heads));
}

std::vector<double> Run::heads_at(const std::string& measure, size_t row) const {
  std::vector<double> values(recipe.shape.all_heads());
  for (size_t head = 0; head < values.size(); ++head) values[head] = of_head(measure, head)[row];
  return values;
}

double Run::of_best_prev_head(const std::string& measure) const {
  const auto best = peak(heads_at("prev", table->rows() - 1));
  return best ? of_head(measure, *best).back() : kMissing;
}

double Run::best_prev_kernel_peak() const {
  std::vector<double> kernel(kKernelOffsets);
  for (size_t back = 0; back < kernel.size(); ++back)
    kernel[back] = of_best_prev_head(fmt::format("kernel_back{}", back));
  const auto back = peak(kernel);
  return back ? 0 - static_cast<double>(*back) : kMissing;
}

CurveGap curve_gap(const Run& run, const Run& reference) {
  const auto formed = train::kPaperFormation.step(*reference.table);
  CurveGap gap;
  for (size_t row = 0; row < reference.table->rows(); ++row) {
    const double step = reference["step"][row];
    const auto same = first_where(run["step"], [&](double other) { return other == step; });
    double& worst = formed && step >= *formed ? gap.after : gap.before;
    if (same) worst = std::max(worst, std::abs(run["ce_pred"][*same] - reference["ce_pred"][row]));
  }
  return gap;
}

}  // namespace qkspec::bench
