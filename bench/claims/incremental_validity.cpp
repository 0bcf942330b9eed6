// Rotation would add nothing if it only repeated plain asymmetry. The paper (§6) therefore
// correlates D_head with attention on the previous token while controlling for dir_frac. Heads of
// one layer are not independent, so the interval resamples whole layers. It must lie above 0 in
// each RoPE model, and not in GPT-2.
#include <fmt/ranges.h>

#include "bench/claims/shared/model_rules.hpp"
#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"

namespace qkspec::bench::claims::incremental_validity {
namespace {

constexpr const char* kRule =
    "§6. partial(D_head, prev | dir_frac) must have a 95% interval above 0 in each RoPE model, and not in GPT-2. "
    "The interval is a percentile bootstrap over whole layers.";

constexpr double kEndTolerance = 0.03;  // our resamples are not the author's

void judge(const Evidence& evidence, Checks& checks) {
  const Models& models = evidence.models;
  Labels found;
  for (const ScannedModel& model : models) {
    const stats::Interval interval = d_head_partial_interval(model);
    if (model.rotary()) check_incremental_validity(checks, model, interval);
    if (model.label == "gpt2")
      checks.conclusion("gpt2 interval not above 0", interval.low <= 0, interval.estimate);
    checks.figure(model.label + " partial", interval.estimate);
    checks.within(interval);
    checks.figure(model.label + " low", interval.low, kEndTolerance);
    checks.figure(model.label + " high", interval.high, kEndTolerance);
    found.push_back(fmt::format("{:.2f} in {}", interval.estimate, model.label));
  }
  checks.finding(fmt::format("the partial correlation is {}", fmt::join(found, ", ")));
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  return {by_head(
      evidence.models, column::kDHead, column::kPrev,
      "Previous-token heads are at the top. "
      "See whether those of the RoPE models lie to the right, where spectra are more rotational.")};
}

}  // namespace

Claim claim() {
  return {
      .id = "incremental-validity",
      .statement =
          "Under RoPE, a head's rotation predicts previous-token attention beyond plain asymmetry.",
      .rule = kRule,
      .headline = "pythia-410m partial",
      .needs = {Scans{seven_models(), {column::kDHead, column::kDirFrac, column::kPrev}}},
      .judge = judge,
      .charts = charts};
}

}  // namespace qkspec::bench::claims::incremental_validity
