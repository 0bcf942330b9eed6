// The rules for evidence that comes from a few seeds of training.
#pragma once

#include <functional>

#include "bench/evidence/formation.hpp"
#include "bench/harness/claim.hpp"

namespace qkspec::bench {

/// The second level of ce_pred at which a delay is read.
inline constexpr double kSharpLoss = 0.5;
inline constexpr Until kUntilSettled{kSettlingSteps};
inline constexpr Until kUntilSharp{kSettlingSteps, kSharpLoss};

/// A decision stands only if later formation of the runs that never formed could not overturn it.
Decision unless_overturned(Decision decision, bool may_weaken, bool may_strengthen);

/// When the runs of these arms formed; nothing if some arm is left with no run. A run that was
/// stopped, unformed, before another run formed cannot be ranked, and so counts as missing.
std::optional<Formations> formations(const Evidence& evidence, Checks& checks,
                                     std::span<const Recipe> arms,
                                     const schema::FormationRule& rule, Seeds seeds = kAnySeed);

/// A rule about formation steps, which can be applied with any definition of formation.
using DelayRule = std::function<void(const Evidence&, Checks&, const schema::FormationRule&)>;
/// Such a rule on the paper's five arms under other definitions of formation, other intervals
/// between evaluations, and without each seed. It reads no run that was trained live.
Sensitivities vary_formation(const DelayRule& rule, const std::string& shown,
                             const Evidence& evidence, const Checks& blank);

/// The first step with half of a head's change in a measure, from step 0 to the row `last`.
double half_changed(const HeadHistory& head, const char* measure, std::size_t last);
/// That step if the change is a rise, and otherwise NaN.
double half_risen(const HeadHistory& head, const char* measure, std::size_t last);

/// An arm's printed mean and deviation, over five seeds.
stats::Summary printed_formation(const Paper& paper, const Recipe& arm);

/// Checks an arm's mean formation step: for other seeds, within the spread of both sets.
void mean_figure(Checks& checks, const Formation& arm);
/// Checks the ratio of two arms' means, which the paper prints as `name`, in the same way.
void ratio_figure(Checks& checks, const std::string& name, const Formation& arm,
                  const Formation& baseline);

/// A share of a delay depends on where formation is read, so it is read at two levels of the loss.
struct Threshold {
  schema::FormationRule rule;
  const char* ending;  // of the names of its checks

  [[nodiscard]] bool is_papers() const { return rule.condition.level == schema::kFormationLoss; }
};
inline constexpr std::array kThresholds{
    Threshold{schema::loss_below(schema::kFormationLoss, kFineInterval), ""},
    Threshold{schema::loss_below(kSharpLoss, kFineInterval), " at ce_pred < 0.5"}};
inline constexpr RunReading kReadsBothThresholds{.interval = kFineInterval,
                                                 .until = kThresholds[1].rule};

struct Reading {
  Decision decision;
  double value;
};
/// A conclusion that is undecided unless `read` decides alike at both levels.
void at_both_thresholds(const Evidence& evidence, Checks& checks, std::span<const Recipe> arms,
                        const std::string& name,
                        const std::function<Reading(const Formations&, const Threshold&)>& read);

/// The runs that went 6,000 steps, or 500 past formation. The others count as missing.
std::vector<Run> ended_runs(Checks& checks, std::vector<Run> runs);

using OfRun = std::function<double(const Run&)>;

/// The mean over runs of a value at the end of training. It is only reported unless five runs went
/// the whole 6,000 steps.
void final_figure(Checks& checks, const std::string& name, const std::vector<Run>& runs,
                  const OfRun& value);

/// A rule that `margin` of `value` is positive in every run; the worst value is shown.
void every_run(Checks& checks, const std::string& name, const std::vector<Run>& runs,
               const OfRun& value, const std::function<double(double)>& margin);

void check_all_trained(Checks& checks, std::size_t found, std::size_t planned);

inline const Recipe kTextRopeFree = train::text_recipe(Positions::Rope, train::Arm::Free);
inline const Recipe kTextApeFree = train::text_recipe(Positions::Ape, train::Arm::Free);
/// Every finding on text opens so, to say how little was tried.
inline const std::string kOnOneText = "in 4-layer models of a million parameters, on one text, ";

}  // namespace qkspec::bench
