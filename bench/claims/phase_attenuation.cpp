// The paper (§7) explains the extra that rotation adds to plain asymmetry by the rotary phase. If
// so, the phase must itself go with attention on the previous token, and controlling for it must
// shrink the partial correlation of `incremental-validity`. We compute both for each RoPE model,
// and report the shrinkage with an interval that resamples layers.
#include <fmt/ranges.h>

#include "bench/claims/shared/model_rules.hpp"
#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"

namespace qkspec::bench::claims::phase_attenuation {
namespace {

constexpr const char* kRule =
    "§7. "
    "In each RoPE model, rope_imag_frac must correlate with prev (q < 0.05), and controlling for it and freq_centroid must shrink partial(D_head, prev | dir_frac) by over 25%. "
    "The paper's own placebo checks of this are not judged.";

void judge(const Evidence& evidence, Checks& checks) {
  const Models& models = evidence.models;
  check_phase_attenuation(checks, models);
  Labels found;
  for (const ScannedModel& model : models) {
    checks.figure(model.label + " rho",
                  stats::spearman(model[column::kRopeImagFrac], model[column::kPrev]).statistic);
    const stats::Interval interval = attenuation_interval(model);
    checks.figure(model.label + " attenuation", interval.estimate);
    checks.within(interval);
    checks.report(model.label + " attenuation low", interval.low);
    checks.report(model.label + " attenuation high", interval.high);
    checks.figure(model.label + " rank attenuation",
                  attenuation(model, stats::Partial::RankResiduals));
    found.push_back(fmt::format("{:.0f}% in {}", 100 * interval.estimate, model.label));
  }
  checks.finding(fmt::format("the phase accounts for {}", fmt::join(found, ", ")));
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  return {by_head(
      evidence.models, column::kRopeImagFrac, column::kPrev,
      "See whether the heads with more weight in the rotary phase, to the right, attend more to the previous token.")};
}

}  // namespace

Claim claim() {
  return {
      .id = "phase-attenuation",
      .statement = "The rotary phase accounts for much of what rotation adds to plain asymmetry.",
      .rule = kRule,
      .headline = "pythia-410m attenuation",
      .needs = {Scans{rope_models(),
                      {column::kDHead, column::kDirFrac, column::kPrev, column::kRopeImagFrac,
                       column::kFreqCentroid}}},
      .judge = judge,
      .charts = charts};
}

}  // namespace qkspec::bench::claims::phase_attenuation
