#include "bench/claims/rope_rules.hpp"
#include "bench/harness/claim.hpp"
#include "bench/harness/figures.hpp"

namespace qkspec::bench::claims {
namespace {

constexpr const char* kRule =
    "§7. In each RoPE model, rope_imag_frac must correlate with prev (q < 0.05), and "
    "controlling for it and freq_centroid must shrink partial(D_head, prev | dir_frac) by over "
    "25%. The paper's own placebo checks of this are not judged.";

void judge(const Inputs& inputs, Checks& checks) {
  check_phase_attenuation(checks, inputs.models);
  for (const Model& model : inputs.models) {
    checks.figure(model.label + " rho",
                  stats::spearman(model["rope_imag_frac"], model["prev"]).statistic);
    const stats::Interval interval =
        stats::cluster_bootstrap(model["layer"], attenuation(model, stats::Partial::ResidualRanks));
    checks.figure(model.label + " attenuation", interval.estimate);
    checks.report(model.label + " attenuation low", interval.low);
    checks.report(model.label + " attenuation high", interval.high);
    checks.figure(model.label + " rank attenuation",
                  on_all_heads(model, attenuation(model, stats::Partial::RankResiduals)));
  }
}

Figures figures(const Inputs& inputs) { return {by_head(inputs.models, "rope_imag_frac", "prev")}; }

}  // namespace

Claim phase_attenuation() {
  return {.id = "phase-attenuation",
          .statement = "The rotary phase accounts for much of what D_head adds.",
          .rule = kRule,
          .headline = "pythia-410m attenuation",
          .needs = {.models = rope_models(),
                    .columns = {"D_head", "dir_frac", "prev", "rope_imag_frac", "freq_centroid"}},
          .remedy = kNeedsBehaviour,
          .judge = judge,
          .figures = figures};
}

}  // namespace qkspec::bench::claims
