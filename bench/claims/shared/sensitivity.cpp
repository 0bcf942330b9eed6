#include "bench/claims/shared/sensitivity.hpp"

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

std::vector<Sensitivity> vary_formation(void (*rule)(Evidence&, Checks&), const std::string& shown,
                                        Evidence evidence, const Checks& blank) {
  using train::kPaperInterval;
  constexpr bool kRises = true;
  const std::vector<Run> runs = evidence.runs(kGrid);
  const auto choose = [&](Sensitivity& among, const std::string& label,
                          const train::FormationRule& formed) {
    const auto readable = [&](const Run& run) {
      return run.table->has(formed.column) && std::ranges::count(run["step"], formed.interval) > 0;
    };
    evidence.other_rule = formed;
    if (std::ranges::all_of(runs, readable))
      among.choices.push_back(try_rule(
          label, [&](Checks& checks) { rule(evidence, checks); }, shown, blank));
  };
  Sensitivity definitions{"the definition of formation", "the rule", shown};
  for (const train::FormationRule& other : {train::kPaperFormation,
                                            {kPaperInterval, 1},
                                            {kPaperInterval, 0.5},
                                            {kPaperInterval, 0.5, "ind_best", kRises},
                                            {kPaperInterval, 0.5, "prev_best", kRises}})
    choose(definitions,
           fmt::format("{} {} {:.4g}", other.column, other.rises ? '>' : '<', other.threshold),
           other);
  Sensitivity intervals{"the evaluation interval", "the rule", shown};
  for (const std::size_t interval : {20, 40, 60, 80, 100, 200, 300, 400, 500})
    choose(intervals, fmt::format("every {} steps", interval), {interval});
  std::set<std::uint64_t> distinct;
  for (const Run& run : runs) distinct.insert(run.recipe.seed);
  const std::vector<std::uint64_t> seeds(distinct.begin(), distinct.end());
  // Each omission applies the whole rule again, and among many seeds one matters little.
  constexpr std::size_t kAllTried = 30;
  const std::size_t tried = seeds.size() <= kAllTried
                                ? seeds.size()
                                : std::max<std::size_t>(5, kAllTried * kAllTried / seeds.size());
  Sensitivity omissions{"the seed left out", "the rule", shown};
  if (tried < seeds.size())
    omissions.varied += fmt::format(", trying {} of the {}", tried, seeds.size());
  for (std::size_t i = 0; i < tried; ++i) {
    evidence.seed_left_out = seeds[i * seeds.size() / tried];
    choose(omissions, fmt::format("without seed {}", *evidence.seed_left_out),
           train::kPaperFormation);
  }
  return {definitions, intervals, omissions};
}

}  // namespace qkspec::bench
