#include <algorithm>
#include <cmath>

#include "bench/claims/rope_rules.hpp"
#include "bench/harness/claim.hpp"
#include "qk/scan/summary.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench::claims {
namespace {

constexpr const char* kRule =
    "On every measured model outside the paper's seven, each rule that applies must hold: its "
    "side of the order in clustering, and under RoPE phase-ablation, incremental-validity and "
    "phase-attenuation. A rule whose evidence is missing is undecided.";

// The least margin, at any k, between its score and that of a model of the other kind.
void check_order(Checks& checks, const Model& model, const std::vector<Model>& all) {
  std::vector<double> margins;
  for (const Model& other : all) {
    for (const std::size_t k : {1, 3, 5, 10}) {
      const double gap = stats::median(scan::top_percentiles(model.heads, k)) -
                         stats::median(scan::top_percentiles(other.heads, k));
      if (other.rotary() != model.rotary()) margins.push_back(model.rotary() ? gap : -gap);
    }
  }
  const double least = margins.empty() ? 0 : stats::quantile(margins, 0);
  checks.conclusion(model.label + " on its side of the order",
                    margins.empty() ? Decision() : least > 0, least);
}

void judge(const Inputs& inputs, Checks& checks) {
  std::vector<Model> rotary;
  double count = 0;
  for (const Model& model : inputs.models) {
    if (model.in_paper()) continue;
    ++count;
    check_order(checks, model, inputs.models);
    if (!model.rotary()) continue;
    rotary.push_back(model);
    if (model.heads.has("dInd_rope") && !std::isnan(stats::sum(model["dInd_rope"]))) {
      check_phase_ablation(checks, model);
    } else {
      checks.conclusion(model.label + " phase-ablation, with no whole sweep", {}, 0);
    }
    check_incremental_validity(checks, model);
  }
  check_phase_attenuation(checks, rotary);
  checks.report("models", count);
}

std::string objection(const Inputs& inputs) {
  return std::all_of(inputs.models.begin(), inputs.models.end(), std::mem_fn(&Model::in_paper))
             ? "No model outside the paper's seven is measured"
             : "";
}

}  // namespace

Claim new_models() {
  return {.id = "new-models",
          .statement = "Do the paper's rules hold on models that it did not study?",
          .rule = kRule,
          .headline = "models",
          .needs = {.columns = {"D_head", "dir_frac", "prev"},
                    .any_effects = {"dInd_rope"},
                    .other_models = true},
          .remedy = kNeedsBehaviour,
          .judge = judge,
          .objection = objection,
          .question = true};
}

}  // namespace qkspec::bench::claims
