#include "bench/harness/sensitivity.hpp"
#include <fmt/ranges.h>
#include <algorithm>
#include <set>

namespace qkspec::bench {

Choice try_rule(std::string label, const std::function<void(Checks&)>& rule,
                const std::string& shown, const Checks& blank) {
  Checks checks = blank;
  rule(checks);
  Verdict verdict;
  checks.conclude(verdict);
  Choice choice{std::move(label), checks.decision()};
  for (const Check& check : verdict.checks) {
    if (check.name == shown) choice.value = check.observed;
  }
  return choice;
}

Sensitivity omit_each_seed(const Rule& rule, const std::string& shown, const Evidence& evidence,
                           const Checks& blank, Seeds seeds) {
  std::set<std::uint64_t> present;
  for (const Run& run : evidence.all_runs) {
    if (seeds.has(run.recipe.seed)) present.insert(run.recipe.seed);
  }
  Sensitivity omissions{"the seed left out", "the rule", shown, {}, true};
  for (const std::uint64_t seed : present)
    omissions.choices.push_back(try_rule(
        fmt::format("without seed {}", seed),
        [&](Checks& checks) { rule(evidence.without_seed(seed), checks); }, shown, blank));
  return omissions;
}

Sensitivity omit_each_family(const Rule& rule, const std::string& shown, const Evidence& evidence,
                             const Checks& blank, Grouping family) {
  std::set<std::string> names;
  for (const ScannedModel& model : evidence.models) names.insert(family(model));
  Sensitivity omissions{"the family left out", "the rule", shown, {}, true};
  for (const std::string& name : names) {
    Evidence rest{evidence.kind};
    std::ranges::copy_if(evidence.models, std::back_inserter(rest.models),
                         [&](const ScannedModel& model) { return family(model) != name; });
    omissions.choices.push_back(try_rule(
        "without " + name, [&](Checks& checks) { rule(rest, checks); }, shown, blank));
  }
  return omissions;
}

Sensitivity vary_k(const TopHeadsRule& rule, const std::string& shown, const Evidence& evidence,
                   const Checks& blank) {
  Sensitivity ks{"the number k of top heads", "the rule", shown};
  for (std::size_t k = 1; k <= 10; ++k)
    ks.choices.push_back(try_rule(
        fmt::format("k = {}", k), [&](Checks& checks) { rule(evidence, checks, k); }, shown,
        blank));
  return ks;
}

Sensitivities vary_top_heads(const TopHeadsRule& rule, const std::string& shown,
                             const Evidence& evidence, const Checks& blank, Grouping family) {
  const auto usual = [&](const Evidence& on, Checks& checks) { rule(on, checks, kTopHeads); };
  return {vary_k(rule, shown, evidence, blank),
          omit_each_family(usual, shown, evidence, blank, family)};
}

void require_survival(Verdict& question) {
  const Decision decision = question.outcome == Outcome::Supported     ? kHolds
                            : question.outcome == Outcome::Unsupported ? kFails
                                                                       : kUndecided;
  Labels turns;
  for (const Sensitivity& s : question.sensitivity) {
    if (!decision || s.bears_out(decision)) continue;
    Labels labels;
    for (const Choice& choice : s.choices) {
      if (choice.holds != decision) labels.push_back(choice.label);
    }
    turns.push_back(fmt::format("{} ({})", s.varied, some_names(labels, 2)));
  }
  if (decision) question.survives = turns.empty() && !question.sensitivity.empty();
  if (question.survives == true) return;
  question.bearing = Bearing::Open;
  question.highlight.clear();
  question.plotted.clear();
  if (!decision) return;
  question.finding += question.finding.empty() ? "" : ". ";
  question.finding += turns.empty() ? "It is open, since no other choice was tried"
                                    : fmt::format("It is open, since the answer changes with {}",
                                                  fmt::join(turns, ", and with "));
}

}  // namespace qkspec::bench
