#include "bench/harness/sensitivity.hpp"

#include <algorithm>
#include <set>

namespace qkspec::bench {
namespace {

constexpr const char* kCriterion = "the rule";

bool evaluated_every(const Inputs& inputs, double interval) {
  return std::all_of(inputs.arms.begin(), inputs.arms.end(), [&](const auto& arm) {
    return std::all_of(arm.second.begin(), arm.second.end(), [&](const Run& run) {
      return std::ranges::count(run.table.numbers("step"), interval) > 0;
    });
  });
}

bool all_have(const Inputs& inputs, const std::string& column) {
  return std::all_of(inputs.arms.begin(), inputs.arms.end(), [&](const auto& arm) {
    return std::all_of(arm.second.begin(), arm.second.end(),
                       [&](const Run& run) { return run.table.has(column); });
  });
}

}  // namespace

Choice try_rule(std::string label, const Rule& rule, const std::string& shown, const Inputs& inputs,
                const Checks& blank) {
  Checks checks = blank;
  rule(inputs, checks);
  Verdict verdict;
  checks.conclude(verdict);
  Choice choice{std::move(label), verdict.checks.empty() ? Decision() : true};
  for (const Check& check : verdict.checks) {
    if (check.name == shown) choice.value = check.observed;
    if (check.kind == CheckKind::Conclusion && choice.holds != false && check.passed != true)
      choice.holds = check.passed;
  }
  return choice;
}

std::vector<Sensitivity> vary_formation(const Rule& rule, const std::string& shown, Inputs inputs,
                                        const Checks& blank) {
  std::set<double> seeds;
  for (auto& [arm, runs] : inputs.arms) {
    for (Run& run : runs) {
      run.live_twin.reset();
      seeds.insert(run.seed);
    }
  }
  const FormationRule paper = inputs.formation;
  Sensitivity definitions{"the definition of formation", kCriterion, shown};
  for (const FormationRule& other : {paper,
                                     {"ce_pred", 1},
                                     {"ce_pred", 0.5},
                                     {"ind_best", 0.5, true},
                                     {"prev_best", 0.5, true}}) {
    if (!all_have(inputs, other.column)) continue;
    inputs.formation = other;
    definitions.choices.push_back(try_rule(
        fmt::format("{} {} {:.4g}", other.column, other.rises ? '>' : '<', other.threshold), rule,
        shown, inputs, blank));
  }
  inputs.formation = paper;
  Sensitivity intervals{"the evaluation interval", kCriterion, shown};
  for (const double interval : {20, 40, 60, 80, 100, 200, 300, 400, 500}) {
    inputs.formation.interval = interval;
    if (evaluated_every(inputs, interval))
      intervals.choices.push_back(
          try_rule(fmt::format("every {} steps", interval), rule, shown, inputs, blank));
  }
  inputs.formation = paper;
  Sensitivity omissions{"the seed left out", kCriterion, shown};
  for (const double seed : seeds) {
    Inputs fewer = inputs;
    for (auto& [arm, runs] : fewer.arms)
      std::erase_if(runs, [&](const Run& run) { return run.seed == seed; });
    omissions.choices.push_back(
        try_rule(fmt::format("without seed {}", seed), rule, shown, fewer, blank));
  }
  return {definitions, intervals, omissions};
}

}  // namespace qkspec::bench
