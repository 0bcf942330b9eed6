#include <algorithm>
#include <cmath>

#include "bench/claims/rope_rules.hpp"
#include "bench/harness/claim.hpp"
#include "bench/harness/figures.hpp"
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

std::vector<Model> newcomers(const Inputs& inputs, bool only_rotary = false) {
  std::vector<Model> models = inputs.models;
  std::erase_if(models, [=](const Model& model) {
    return model.in_paper() || (only_rotary && !model.rotary());
  });
  return models;
}

void order(const Inputs& inputs, Checks& checks) {
  for (const Model& model : newcomers(inputs)) check_order(checks, model, inputs.models);
}

void ablation(const Inputs& inputs, Checks& checks) {
  for (const Model& model : newcomers(inputs, true)) {
    if (model.heads.has("dInd_rope") && !std::isnan(stats::sum(model["dInd_rope"]))) {
      check_phase_ablation(checks, model);
    } else {
      checks.conclusion(model.label + " phase-ablation, with no whole sweep", {}, 0);
    }
  }
}

void validity(const Inputs& inputs, Checks& checks) {
  for (const Model& model : newcomers(inputs, true)) check_incremental_validity(checks, model);
}

void attenuating(const Inputs& inputs, Checks& checks) {
  check_phase_attenuation(checks, newcomers(inputs, true));
}

// Each check's name starts with its model's label.
constexpr std::array kRules{std::pair{"order", &order}, std::pair{"ablation", &ablation},
                            std::pair{"validity", &validity},
                            std::pair{"attenuation", &attenuating}};

void judge(const Inputs& inputs, Checks& checks) {
  for (const auto& [name, apply] : kRules) apply(inputs, checks);
  checks.report("models", static_cast<double>(newcomers(inputs).size()));
}

// 0 if a check of the model's fails, else 1 if one is undecided, else 2. None if it has no check.
std::optional<std::size_t> standing(const Verdict& verdict, const Model& model) {
  std::optional<std::size_t> worst;
  for (const Check& check : verdict.checks) {
    if (!check.name.starts_with(model.label + ' ')) continue;
    const std::size_t own = check.passed == false ? 0 : check.passed == true ? 2 : 1;
    worst = std::min(own, worst.value_or(own));
  }
  return worst;
}

Figures figures(const Inputs& inputs) {
  Figure figure{
      "Each new model under each rule that applies",
      {"rule"},
      {""},
      {{"fails", Mark::Points, 1}, {"undecided", Mark::Points, kGrey}, {"holds", Mark::Points, 0}}};
  const std::vector<Model> models = newcomers(inputs);
  for (const Model& model : models) figure.y.categories.push_back(short_name(model));
  const Paper paper;
  for (const auto& [name, apply] : kRules) {
    Checks checks(paper, "new-models", inputs.evidence);
    apply(inputs, checks);
    Verdict verdict;
    checks.conclude(verdict);
    for (std::size_t row = 0; row < models.size(); ++row) {
      if (const auto trace = standing(verdict, models[row]))
        figure.traces[*trace].add(static_cast<double>(figure.x.categories.size()),
                                  static_cast<double>(row));
    }
    figure.x.categories.emplace_back(name);
  }
  return {figure};
}

std::string objection(const Inputs& inputs) {
  return newcomers(inputs).empty() ? "No model outside the paper's seven is measured" : "";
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
          .figures = figures,
          .question = true};
}

}  // namespace qkspec::bench::claims
