// The rules for evidence that comes from a few seeds of training.
#pragma once

#include <functional>

#include "bench/harness/claim.hpp"

namespace qkspec::bench {

/// The second level of ce_pred at which a delay is read.
inline constexpr double kSharpLoss = 0.5;
inline constexpr Until kUntilSettled{kSettlingSteps};
inline constexpr Until kUntilSharp{kSettlingSteps, kSharpLoss};

/// A decision stands only if later formation of the runs that never formed could not overturn it.
Decision unless_overturned(Decision decision, bool may_weaken, bool may_strengthen);

/// The first step with half of a head's change in a measure, from step 0 to the row `last`.
double half_changed(const Run& run, const std::string& measure, std::size_t head, std::size_t last);
/// The same, but NaN unless that change is a rise.
double half_risen(const Run& run, const std::string& measure, std::size_t head, std::size_t last);

/// An arm's printed mean and deviation, over five seeds.
stats::Summary printed_formation(const Paper& paper, const Recipe& arm);

/// Checks an arm's mean formation step: for other seeds, within the spread of both sets.
void mean_figure(Checks& checks, const Formation& arm);
/// Likewise for the ratio of two arms' means, which `name` prints.
void ratio_figure(Checks& checks, const std::string& name, const Formation& arm,
                  const Formation& baseline);

/// A share of a delay depends on where formation is read, so it is read at two levels of the loss.
struct Threshold {
  train::FormationRule rule;
  const char* ending;  // of the names of its checks

  [[nodiscard]] bool is_papers() const { return rule.threshold == train::kFormationLoss; }
};
inline constexpr std::array kThresholds{
    Threshold{{kFineInterval}, ""}, Threshold{{kFineInterval, kSharpLoss}, " at ce_pred < 0.5"}};

struct Reading {
  Decision decision;
  double value;
};
/// A conclusion on seeds 0–4 that is undecided unless `read` decides alike at both levels.
void at_both_thresholds(Evidence& evidence, Checks& checks, std::span<const Recipe> arms,
                        const std::string& name,
                        const std::function<Reading(const Formations&, const Threshold&)>& read);

/// The runs that went 6,000 steps, or 500 past formation. The others are named, and left out.
std::vector<Run> ended_runs(Checks& checks, std::vector<Run> runs);

using OfRun = std::function<double(const Run&)>;

/// The mean over runs of a value at the end of training. It is only reported unless five runs went
/// the whole 6,000 steps.
void final_figure(Checks& checks, const std::string& name, const std::vector<Run>& runs,
                  const OfRun& value);

/// A rule that `margin` of `value` is positive in every run; the worst value is shown.
void every_run(Checks& checks, const std::string& name, const std::vector<Run>& runs,
               const OfRun& value, const std::function<double(double)>& margin);

/// Checks that every planned run is there, and returns whether it is. A rule about every run cannot
/// pass on some of them, and the runs that end first are not a fair sample.
bool check_all_trained(Checks& checks, const RunSet& runs);

}  // namespace qkspec::bench
