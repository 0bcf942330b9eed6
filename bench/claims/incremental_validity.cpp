#include "bench/claims/rope_rules.hpp"
#include "bench/harness/claim.hpp"
#include "bench/harness/figures.hpp"

namespace qkspec::bench::claims {
namespace {

constexpr const char* kRule =
    "§6. partial(D_head, prev | dir_frac) must have a 95% interval above 0 in each RoPE model, "
    "and not in GPT-2. The interval is a percentile bootstrap over whole layers.";

constexpr double kEndTolerance = 0.03;  // our resamples are not the author's

void judge(const Inputs& inputs, Checks& checks) {
  for (const Model& model : inputs.models) {
    const stats::Interval interval = check_incremental_validity(checks, model);
    if (model.label == "gpt2")
      checks.conclusion("gpt2 interval not above 0", interval.low <= 0, interval.estimate);
    checks.figure(model.label + " partial", interval.estimate);
    checks.figure(model.label + " low", interval.low, kEndTolerance);
    checks.figure(model.label + " high", interval.high, kEndTolerance);
  }
}

Figures figures(const Inputs& inputs) { return {by_head(inputs.models, "D_head", "prev")}; }

}  // namespace

Claim incremental_validity() {
  return {
      .id = "incremental-validity",
      .statement = "Under RoPE, D_head predicts previous-token attention beyond plain asymmetry.",
      .rule = kRule,
      .headline = "pythia-410m partial",
      .needs = {.models = seven_models(), .columns = {"D_head", "dir_frac", "prev"}},
      .remedy = kNeedsBehaviour,
      .judge = judge,
      .figures = figures};
}

}  // namespace qkspec::bench::claims
