#include "bench/claims/rope_rules.hpp"

#include <algorithm>
#include <numeric>

#include "bench/harness/source.hpp"
#include "stats/adjust.hpp"

namespace qkspec::bench::claims {
namespace {

stats::Statistic d_head_partial(const Model& model, const std::vector<std::string>& controls,
                                stats::Partial kind) {
  std::vector<stats::Sample> columns{model["D_head"], model["prev"]};
  for (const std::string& name : controls) columns.emplace_back(complete_column(model.heads, name));
  return [columns, kind](std::span<const std::size_t> rows) {
    if (rows.size() <= columns.size()) return kMissing;
    std::vector<std::vector<double>> chosen(columns.size(), std::vector<double>(rows.size()));
    for (std::size_t c = 0; c < columns.size(); ++c) {
      for (std::size_t i = 0; i < rows.size(); ++i) chosen[c][i] = columns[c][rows[i]];
    }
    return stats::partial_coefficient(chosen[0], chosen[1], {chosen.begin() + 2, chosen.end()},
                                      kind);
  };
}

}  // namespace

double check_phase_ablation(Checks& checks, const Model& model) {
  const std::size_t top = model.ranked_by("dInd_rope")[0];
  const std::vector<std::size_t> by_prev = model.ranked_by("prev");
  const auto rank =
      static_cast<double>(std::find(by_prev.begin(), by_prev.end(), top) - by_prev.begin() + 1);
  checks.conclusion(model.label + " largest effect on a top-2 prev head",
                    rank <= 2 && model["dInd_rope"][top] > 0, rank);
  return rank;
}

stats::Interval check_incremental_validity(Checks& checks, const Model& model) {
  stats::Interval interval = stats::cluster_bootstrap(
      model["layer"], d_head_partial(model, {"dir_frac"}, stats::Partial::ResidualRanks));
  if (model.rotary())
    checks.conclusion(model.label + " interval above 0", above(interval, 0), interval.estimate);
  return interval;
}

void check_phase_attenuation(Checks& checks, const std::vector<Model>& models) {
  std::vector<stats::TestResult> tests;
  std::vector<double> p(models.size());
  for (std::size_t i = 0; i < p.size(); ++i)
    p[i] = tests
               .emplace_back(stats::spearman(complete_column(models[i].heads, "rope_imag_frac"),
                                             models[i]["prev"]))
               .p;
  const std::vector<double> q = stats::adjust(p).q;
  for (std::size_t i = 0; i < q.size(); ++i) {
    const Model& model = models[i];
    checks.conclusion(model.label + " rope_imag_frac rising with prev, q < 0.05",
                      significantly_positive(tests[i].statistic, q[i]), q[i]);
    const double share = on_all_heads(model, attenuation(model, stats::Partial::ResidualRanks));
    checks.conclusion(model.label + " attenuation over 25%", share > 0.25, share);
  }
}

stats::Statistic attenuation(const Model& model, stats::Partial kind) {
  return [with_phase = d_head_partial(model, {"dir_frac", "rope_imag_frac", "freq_centroid"}, kind),
          without = d_head_partial(model, {"dir_frac"}, kind)](std::span<const std::size_t> rows) {
    return 1 - with_phase(rows) / without(rows);
  };
}

double on_all_heads(const Model& model, const stats::Statistic& statistic) {
  std::vector<std::size_t> all(model.heads.rows());
  std::iota(all.begin(), all.end(), 0);
  return statistic(all);
}

}  // namespace qkspec::bench::claims
