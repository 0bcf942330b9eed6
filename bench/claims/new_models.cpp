#include <algorithm>
#include <cmath>

#include "bench/claims/shared/rope_rules.hpp"
#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"
#include "qk/scan/summary.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench::claims::new_models {
namespace {

constexpr const char* kRule =
    "On every measured model outside the paper's seven, each rule that applies must hold: its side of the order in clustering, and under RoPE phase-ablation, incremental-validity and phase-attenuation. "
    "A rule whose evidence is missing is undecided.";

// The least margin, at any k, between its score and that of a model of the other kind.
void check_order(Checks& checks, const ScannedModel& model, const std::vector<ScannedModel>& all) {
  std::vector<double> margins;
  for (const ScannedModel& other : all) {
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

using Models = std::vector<ScannedModel>;

Models ask(Evidence& evidence) {
  return evidence.every_model({}, {{"D_head", "dir_frac", "prev"}, {"dInd_rope"}});
}

Models newcomers(Models models, bool only_rotary = false) {
  std::erase_if(models, [=](const ScannedModel& model) {
    return model.in_paper() || (only_rotary && !model.rotary());
  });
  return models;
}

void order(const Models& all, Checks& checks) {
  for (const ScannedModel& model : newcomers(all)) check_order(checks, model, all);
}

void ablation(const Models& all, Checks& checks) {
  for (const ScannedModel& model : newcomers(all, true)) {
    if (model.heads.has("dInd_rope") && !std::isnan(stats::sum(model["dInd_rope"]))) {
      check_phase_ablation(checks, model);
    } else {
      checks.conclusion(model.label + " phase-ablation, with no whole sweep", {}, 0);
    }
  }
}

void validity(const Models& all, Checks& checks) {
  for (const ScannedModel& model : newcomers(all, true)) check_incremental_validity(checks, model);
}

void attenuating(const Models& all, Checks& checks) {
  check_phase_attenuation(checks, newcomers(all, true));
}

// Each check's name starts with its model's label.
constexpr std::array kRules{std::pair{"order", &order}, std::pair{"ablation", &ablation},
                            std::pair{"validity", &validity},
                            std::pair{"attenuation", &attenuating}};

// 0 if a check of the model's fails, else 1 if one is undecided, else 2. None if it has no check.
std::optional<std::size_t> standing(const Verdict& verdict, const ScannedModel& model) {
  std::optional<std::size_t> worst;
  for (const Check& check : verdict.checks) {
    if (!check.name.starts_with(model.label + ' ')) continue;
    const std::size_t own = check.passed == false ? 0 : check.passed == true ? 2 : 1;
    worst = std::min(own, worst.value_or(own));
  }
  return worst;
}

void judge(Evidence& evidence, Checks& checks) {
  const Models all = ask(evidence);
  if (newcomers(all).empty())
    return evidence.lack("No model outside the paper's seven is measured");
  for (const auto& [name, apply] : kRules) apply(all, checks);
  checks.report("models", static_cast<double>(newcomers(all).size()));
  Verdict verdict;
  checks.conclude(verdict);
  const Models models = newcomers(all);
  const auto sound = std::ranges::count_if(
      models, [&](const ScannedModel& model) { return standing(verdict, model) == 2; });
  checks.finding(
      fmt::format("every rule that applies holds in {} of {} new models", sound, models.size()));
}

Charts charts(Evidence& evidence, const Paper& /*paper*/) {
  const Models all = ask(evidence);
  Chart chart{
      "Each new model under each rule that applies",
      {"rule"},
      {""},
      {{"fails", Mark::Points, 1}, {"undecided", Mark::Points, kGrey}, {"holds", Mark::Points, 0}}};
  const std::vector<ScannedModel> models = newcomers(all);
  for (const ScannedModel& model : models) chart.y.categories.push_back(short_name(model));
  const Paper paper;
  for (const auto& [name, apply] : kRules) {
    Checks checks(paper, "new-models", EvidenceKind::Own);
    apply(all, checks);
    Verdict verdict;
    checks.conclude(verdict);
    for (std::size_t row = 0; row < models.size(); ++row) {
      if (const auto trace = standing(verdict, models[row]))
        chart.traces[*trace].add(static_cast<double>(chart.x.categories.size()),
                                 static_cast<double>(row));
    }
    chart.x.categories.emplace_back(name);
  }
  chart.caption =
      "A model with no mark under a rule has no RoPE, so the rule does not apply to it.";
  return {chart};
}

}  // namespace

Claim claim() {
  return {.id = "new-models",
          .statement = "Do the paper's rules hold on models that it did not study?",
          .rule = kRule,
          .headline = "models",
          .judge = judge,
          .charts = charts,
          .question = true,
          .bears_on = "clustering"};
}

}  // namespace qkspec::bench::claims::new_models
