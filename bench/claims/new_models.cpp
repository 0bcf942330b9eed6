// The paper's rules were found on seven models, and this question applies them unchanged to every
// other language model that has been measured. Each must lie on its side of the order in
// `clustering`, and each RoPE model must also pass the three rules about the phase. A rule whose
// evidence is missing, such as an ablation of a large model, is undecided.
#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>
#include "bench/claims/shared/model_rules.hpp"
#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench::claims::new_models {
namespace {

constexpr const char* kRule =
    "On every measured model outside the paper's seven, each rule that applies must hold: its side of the order in clustering, and under RoPE phase-ablation, incremental-validity and phase-attenuation. "
    "A rule whose evidence is missing is undecided.";

// The least margin, at any k, between its score and that of a model of the other kind.
Decision check_order(Checks& checks, const ScannedModel& model, const Models& all,
                     const std::vector<std::size_t>& ks) {
  std::vector<double> margins;
  for (const ScannedModel& other : all) {
    for (const std::size_t k : ks) {
      const double gap = schema::model_score(model.heads, k) - schema::model_score(other.heads, k);
      if (other.rotary() != model.rotary()) margins.push_back(model.rotary() ? gap : -gap);
    }
  }
  const double least = margins.empty() ? 0 : stats::minimum(margins);
  return checks.conclusion(model.label + " on its side of the order",
                           margins.empty() ? kUndecided : least > 0, least);
}

Models newcomers(Models models) {
  std::erase_if(models, std::mem_fn(&ScannedModel::in_paper));
  return models;
}

Decision check_ablation(Checks& checks, const ScannedModel& model) {
  if (model.heads.has(column::kDIndRope) && !std::isnan(stats::sum(model[column::kDIndRope])))
    return check_phase_ablation(checks, model);
  return checks.conclusion(model.label + " phase-ablation, with no whole sweep", kUndecided, 0);
}

constexpr std::array kRuleNames{"order", "ablation", "validity", "attenuation"};

// Each RoPE model's bootstrap is slow, and no choice changes it, so it is made once for them all.
using Partials = std::map<std::string, stats::Interval>;
Partials partials_of(const Models& all) {
  Partials partials;
  for (const ScannedModel& model : newcomers(all)) {
    if (model.rotary()) partials[model.label] = d_head_partial_interval(model);
  }
  return partials;
}

// By model: the decision of each rule that applies to it, in the order of those names.
std::map<std::string, std::vector<Decision>> check_rules(const Models& all, Checks& checks,
                                                         const Partials& partials,
                                                         const std::vector<std::size_t>& ks = {
                                                             1, 3, 5, 10}) {
  std::map<std::string, std::vector<Decision>> decided;
  Models rotary;
  for (const ScannedModel& model : newcomers(all)) {
    decided[model.label] = {check_order(checks, model, all, ks)};
    if (model.rotary()) rotary.push_back(model);
  }
  for (const ScannedModel& model : rotary)
    decided[model.label].push_back(check_ablation(checks, model));
  for (const ScannedModel& model : rotary)
    decided[model.label].push_back(
        check_incremental_validity(checks, model, partials.at(model.label)));
  Models with_phase;
  for (const ScannedModel& model : rotary) {
    if (schema::is_measured(model.heads, column::kRopeImagFrac) &&
        schema::is_measured(model.heads, column::kFreqCentroid)) {
      with_phase.push_back(model);
    } else {
      decided[model.label].push_back(
          checks.conclusion(model.label + " phase-attenuation, with no phase", kUndecided, 0));
    }
  }
  const std::vector<Decision> attenuated = check_phase_attenuation(checks, with_phase);
  for (std::size_t i = 0; i < with_phase.size(); ++i)
    decided[with_phase[i].label].push_back(attenuated[i]);
  return decided;
}

void judge(const Evidence& evidence, Checks& checks) {
  const Models& all = evidence.models;
  if (newcomers(all).empty())
    return checks.cannot_judge(Lack::Cause::NotMeasured,
                               "No model outside the paper's seven is measured");
  const auto decided = check_rules(all, checks, partials_of(all));
  checks.report("models", static_cast<double>(decided.size()));
  const auto sound = std::ranges::count_if(decided, [](const auto& model) {
    return std::ranges::count(model.second, kHolds) == std::ssize(model.second);
  });
  Labels failures;
  for (const ScannedModel& model : newcomers(all)) {
    Labels rules;
    for (std::size_t rule = 0; rule < decided.at(model.label).size(); ++rule) {
      if (decided.at(model.label)[rule] == kFails) rules.emplace_back(kRuleNames.at(rule));
    }
    if (!rules.empty())
      failures.push_back(fmt::format("{} ({})", model.short_name(), fmt::join(rules, ", ")));
  }
  checks.finding(fmt::format("every rule that applies holds in {} of {} new models{}{}", sound,
                             decided.size(), failures.empty() ? "" : "; some rule fails in ",
                             fmt::join(failures, ", ")));
}

Sensitivities vary(const Evidence& evidence, const Checks& blank) {
  const Partials partials = partials_of(evidence.models);
  const auto at_k = [&](const Evidence& on, Checks& checks, std::size_t k) {
    check_rules(on.models, checks, partials, {k});
  };
  const auto usual = [&](const Evidence& on, Checks& checks) {
    check_rules(on.models, checks, partials);
  };
  return {vary_k(at_k, "", evidence, blank), omit_each_family(usual, "", evidence, blank)};
}

Charts charts(const Evidence& evidence, const Paper& paper) {
  const Models& all = evidence.models;
  Chart chart{
      "Each new model under each rule that applies",
      {"rule"},
      {""},
      {{"fails", Mark::Points, 1}, {"undecided", Mark::Points, kGrey}, {"holds", Mark::Points, 0}}};
  const Models models = newcomers(all);
  for (const ScannedModel& model : models) chart.y.categories.push_back(model.short_name());
  Checks unshown(paper, "new-models", EvidenceKind::Own);
  const auto decided = check_rules(all, unshown, partials_of(all));
  for (std::size_t rule = 0; rule < kRuleNames.size(); ++rule) {
    chart.x.categories.emplace_back(kRuleNames[rule]);
    for (std::size_t row = 0; row < models.size(); ++row) {
      const std::vector<Decision>& decisions = decided.at(models[row].label);
      if (rule >= decisions.size()) continue;
      const std::size_t trace = decisions[rule] == kFails ? 0 : decisions[rule] == kHolds ? 2 : 1;
      chart.traces[trace].add(static_cast<double>(rule), static_cast<double>(row));
    }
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
          .needs = {EveryScan{language_models(),
                              {column::kDHead, column::kDirFrac, column::kPrev},
                              is_language_model},
                    Sweeps{.models = {"pythia-160m", "HuggingFaceTB/SmolLM2-135M-Instruct",
                                      "EleutherAI/pythia-70m"},
                           .effect = column::kDIndRope,
                           .optional = true}},
          .judge = judge,
          .charts = charts,
          .vary = vary,
          .question = true,
          .bears_on = "clustering"};
}

}  // namespace qkspec::bench::claims::new_models
