// The paper (§8) removes one head's rotary phase at a time, and measures how far the loss on
// repeated random tokens rises. The head whose phase matters most must be one of the model's top
// two previous-token heads. The abstract says that induction is then eliminated, so on our own
// sweeps we also report the rise as a share of all that the model gains from its context, and as
// the probability of the right token.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "bench/claims/shared/model_rules.hpp"
#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"

namespace qkspec::bench::claims::phase_ablation {
namespace {

constexpr const char* kRule =
    "§8. "
    "In each RoPE model, the head whose phase matters most to the induction loss must be one of the top two by prev.";

// The abstract calls induction eliminated; these say how much of it goes.
void report_size(const ScannedModel& model, std::size_t top, Checks& checks) {
  const double rise = model[column::kDIndRope][top];
  const double baseline = model[column::baseline(column::kDIndRope)][top];
  if (model.heads.has(column::kIclScore))
    checks.report(model.label + " share of the in-context gain",
                  rise / -model[column::kIclScore][top]);
  checks.report(model.label + " probability before", std::exp(-baseline));
  checks.report(model.label + " probability after", std::exp(-baseline - rise));
}

void judge(const Evidence& evidence, Checks& checks) {
  const Models& models = evidence.models;
  Labels found;
  for (const ScannedModel& model : models) {
    const std::size_t top = model.ranked_by(column::kDIndRope)[0];
    const bool elsewhere = check_phase_ablation(checks, model) == kFails;
    checks.head_figure(model.label + " head", model.head_name(top));
    checks.figure(model.label + " prev rank", prev_rank_of_largest_effect(model));
    rise_figures(checks, model.label + " ", model, column::kDIndRope, top);

    const std::vector<double>& effects = model[column::kDIndRope];
    const auto still = std::count_if(effects.begin(), effects.end(),
                                     [](double rise) { return std::abs(rise) < 0.01; });
    const double share = static_cast<double>(still) / static_cast<double>(effects.size());
    checks.figure_if(!screened(model, column::kDIndRope), model.label + " share moving under 0.01",
                     share);
    if (model.heads.has(column::baseline(column::kDIndRope))) report_size(model, top, checks);
    found.push_back(fmt::format("{:.2f} in {}{}", model[column::kDIndRope][top], model.label,
                                elsewhere ? " (not at a top previous-token head)" : ""));
  }
  checks.finding(
      fmt::format("removing one head's phase raises the loss by up to {}", fmt::join(found, ", ")));
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  return {by_head(
      evidence.models, column::kPrev, column::kDIndRope,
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
      .needs = {Scans{rope_models(), {column::kPrev}}, Sweeps{rope_models(), column::kDIndRope},
                OneHead{"pythia-410m", column::kDIndRope, "5.2"}},
      .judge = judge,
      .charts = charts};
}

}  // namespace qkspec::bench::claims::phase_ablation
