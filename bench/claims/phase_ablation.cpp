#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "bench/claims/shared/ablation_rules.hpp"
#include "bench/claims/shared/rope_rules.hpp"
#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"

namespace qkspec::bench::claims::phase_ablation {
namespace {

constexpr const char* kRule =
    "§8. "
    "In each RoPE model, the head whose phase matters most to the induction loss must be one of the top two by prev.";

// The abstract calls induction eliminated; these say how much of it goes.
void report_size(const ScannedModel& model, std::size_t top, Checks& checks) {
  const double rise = model["dInd_rope"][top];
  const double baseline = model["dInd_rope_baseline"][top];
  if (model.heads.has("icl_score"))
    checks.report(model.label + " share of the in-context gain", rise / -model["icl_score"][top]);
  checks.report(model.label + " probability before", std::exp(-baseline));
  checks.report(model.label + " probability after", std::exp(-baseline - rise));
}

std::vector<ScannedModel> ask(Evidence& evidence) {
  return evidence.models(rope_models(), {{"prev", "dInd_rope"}});
}

void judge(Evidence& evidence, Checks& checks) {
  const std::vector<ScannedModel> models = ask(evidence);
  if (evidence.lacking()) return;
  Labels found;
  for (const ScannedModel& model : models) {
    const std::size_t top = model.ranked_by("dInd_rope")[0];
    check_phase_ablation(checks, model);
    checks.head_figure(model.label + " head", model.head_name(top));
    checks.figure(model.label + " prev rank", prev_rank_of_largest_effect(model));
    rise_figures(checks, model.label + " ", model, "dInd_rope", top);

    const std::vector<double>& effects = model["dInd_rope"];
    const auto still = std::count_if(effects.begin(), effects.end(),
                                     [](double rise) { return std::abs(rise) < 0.01; });
    const double share = static_cast<double>(still) / static_cast<double>(effects.size());
    checks.figure_if(!screened(model, "dInd_rope"), model.label + " share moving under 0.01",
                     share);
    if (model.heads.has("dInd_rope_baseline")) report_size(model, top, checks);
    found.push_back(fmt::format("{:.2f} in {}", model["dInd_rope"][top], model.label));
  }
  checks.finding(
      fmt::format("removing one head's phase raises the loss by up to {}", fmt::join(found, ", ")));
}

Charts charts(Evidence& evidence, const Paper& /*paper*/) {
  return {by_head(
      ask(evidence), "prev", "dInd_rope",
      "The highest dot is the head whose phase the model needs most. "
      "See whether it is also among those furthest right, which attend most to the previous token.")};
}

}  // namespace

Claim claim() {
  return {
      .id = "phase-ablation",
      .statement = "Removing the rotary phase hurts induction most at a top previous-token head.",
      .rule = kRule,
      .headline = "pythia-410m rise",
      .needs = {Scans{rope_models()}, Sweeps{rope_models(), "dInd_rope"},
                OneHead{"pythia-410m", "dInd_rope", "5.2"}},
      .judge = judge,
      .charts = charts};
}

}  // namespace qkspec::bench::claims::phase_ablation
