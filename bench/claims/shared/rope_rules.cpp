#include "bench/claims/shared/rope_rules.hpp"

#include <algorithm>

#include "bench/evidence/tables.hpp"
#include "stats/adjust.hpp"
#include "stats/clustered_partial.hpp"

namespace qkspec::bench::claims {
namespace {

std::vector<stats::Sample> columns(const ScannedModel& model, const Labels& names) {
  std::vector<stats::Sample> samples(names.size());
  std::ranges::transform(names, samples.begin(), [&](const std::string& name) {
    return stats::Sample(complete_column(model.heads, name));
  });
  return samples;
}

Labels phase_controls() { return {"dir_frac", "rope_imag_frac", "freq_centroid"}; }

stats::Statistic d_head_partial(const ScannedModel& model, const Labels& controls) {
  return stats::clustered_partial(model["layer"], model["D_head"], model["prev"],
                                  columns(model, controls));
}

}  // namespace

double prev_rank_of_largest_effect(const ScannedModel& model) {
  const std::vector<std::size_t> by_prev = model.ranked_by("prev");
  return static_cast<double>(std::ranges::find(by_prev, model.ranked_by("dInd_rope")[0]) -
                             by_prev.begin() + 1);
}

Decision check_phase_ablation(Checks& checks, const ScannedModel& model) {
  const double rank = prev_rank_of_largest_effect(model);
  const double largest = model["dInd_rope"][model.ranked_by("dInd_rope")[0]];
  return checks.conclusion(model.label + " largest effect on a top-2 prev head",
                           rank <= 2 && largest > 0, rank);
}

stats::Interval d_head_partial_interval(const ScannedModel& model) {
  return stats::cluster_bootstrap(model["layer"], d_head_partial(model, {"dir_frac"}));
}

Decision check_incremental_validity(Checks& checks, const ScannedModel& model,
                                    const stats::Interval& partial) {
  return checks.conclusion(model.label + " interval above 0", above(partial, 0), partial);
}

std::vector<Decision> check_phase_attenuation(Checks& checks,
                                              const std::vector<ScannedModel>& models) {
  std::vector<stats::TestResult> tests;
  std::vector<double> p(models.size());
  for (std::size_t i = 0; i < p.size(); ++i)
    p[i] = tests
               .emplace_back(stats::spearman(complete_column(models[i].heads, "rope_imag_frac"),
                                             models[i]["prev"]))
               .p;
  const std::vector<double> q = stats::adjust(p).q;
  std::vector<Decision> decisions;
  for (std::size_t i = 0; i < q.size(); ++i) {
    const ScannedModel& model = models[i];
    const Decision correlates =
        checks.conclusion(model.label + " rope_imag_frac rising with prev, q < 0.05",
                          significantly_positive(tests[i].statistic, q[i]), q[i]);
    const double share = attenuation(model, stats::Partial::ResidualRanks);
    decisions.push_back(both(
        correlates, checks.conclusion(model.label + " attenuation over 25%", share > 0.25, share)));
  }
  return decisions;
}

double attenuation(const ScannedModel& model, stats::Partial kind) {
  const auto partial = [&](const Labels& controls) {
    if (model.heads.rows() < controls.size() + 3) return kMissing;
    return stats::partial_coefficient(model["D_head"], model["prev"], columns(model, controls),
                                      kind);
  };
  return 1 - partial(phase_controls()) / partial({"dir_frac"});
}

stats::Interval attenuation_interval(const ScannedModel& model) {
  const stats::Statistic with_phase = d_head_partial(model, phase_controls());
  const stats::Statistic without = d_head_partial(model, {"dir_frac"});
  return stats::cluster_bootstrap(model["layer"], [&](std::span<const std::size_t> rows) {
    return 1 - with_phase(rows) / without(rows);
  });
}

}  // namespace qkspec::bench::claims
