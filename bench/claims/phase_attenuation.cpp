// §7. In each RoPE model, rope_imag_frac must correlate with `prev` (q < 0.05), and controlling for
// it and freq_centroid must shrink partial(D_head, prev | dir_frac) by over 25%. The paper's own
// placebo checks of this are not judged.
#include <numeric>

#include "bench/claims/partials.hpp"
#include "bench/harness/claim.hpp"
#include "stats/adjust.hpp"

namespace qkspec::bench::claims {
namespace {

stats::Statistic attenuation(const Model& model, stats::Partial kind) {
  return [with_phase = d_head_partial(model, {"dir_frac", "rope_imag_frac", "freq_centroid"}, kind),
          without = d_head_partial(model, {"dir_frac"}, kind)](std::span<const std::size_t> rows) {
    return 1 - with_phase(rows) / without(rows);
  };
}

void judge(const Inputs& inputs, Checks& checks) {
  std::vector<stats::TestResult> tests;
  std::vector<double> p;
  for (const Model& model : inputs.models) {
    p.push_back(tests.emplace_back(stats::spearman(model["rope_imag_frac"], model["prev"])).p);
  }
  const std::vector<double> q = stats::adjust(p).q;
  for (std::size_t i = 0; i < q.size(); ++i) {
    const Model& model = inputs.models[i];
    checks.conclusion(model.label + " rope_imag_frac rising with prev, q < 0.05",
                      significantly_positive(tests[i].statistic, q[i]), q[i]);
    checks.figure(model.label + " rho", tests[i].statistic);

    const stats::Interval interval =
        stats::cluster_bootstrap(model["layer"], attenuation(model, stats::Partial::ResidualRanks));
    checks.conclusion(model.label + " attenuation over 25%", interval.estimate > 0.25,
                      interval.estimate);
    checks.figure(model.label + " attenuation", interval.estimate);
    checks.report(model.label + " attenuation low", interval.low);
    checks.report(model.label + " attenuation high", interval.high);
    std::vector<std::size_t> all(model.heads.rows());
    std::iota(all.begin(), all.end(), 0);
    checks.figure(model.label + " rank attenuation",
                  attenuation(model, stats::Partial::RankResiduals)(all));
  }
}

}  // namespace

Claim phase_attenuation() {
  return {.id = "phase-attenuation",
          .statement = "The rotary phase accounts for much of what D_head adds.",
          .headline = "pythia-410m attenuation",
          .needs = {.models = rope_models(),
                    .columns = {"D_head", "dir_frac", "prev", "rope_imag_frac", "freq_centroid"}},
          .remedy = kNeedsBehaviour,
          .judge = judge};
}

}  // namespace qkspec::bench::claims
