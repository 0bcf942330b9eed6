// The rules for evidence that comes from a few seeds of training.
#pragma once

#include <functional>

#include <cmath>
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

/// Adds a ratio to the opening picture, unless a free run never formed.
void plot_ratio(Checks& checks, const std::string& row, const Ratio& ratio);

/// The first step with half of a head's change in a measure, from step 0 to the row `last`.
double half_changed(const HeadHistory& head, const char* measure, std::size_t last);
/// That step if the change is a rise, and otherwise NaN.
double half_risen(const HeadHistory& head, const char* measure, std::size_t last);
/// The percentile at which a head stands out from the others.
inline constexpr double kStandsOut = 0.9;
/// The step from which a head stands out by a measure until the row `last`. Step 0 counts as the
/// first evaluation after it, and a head that does not stand out at `last` is given that row's
/// step.
double onset_by_rank(const HeadHistory& head, const char* measure, std::size_t last);

/// The choices in asking whether a head's signature comes with its behaviour.
struct Timing {
  const char* signature = column::kRopeImagFrac;
  bool by_rank = false;            // and not by half of the rise
  bool against_induction = false;  // and not against the head's own attention
};
using TimingRule = std::function<void(const Evidence&, Checks&, const Timing&)>;
/// Such a rule with each of those choices made both ways.
Sensitivities vary_timing(const TimingRule& rule, const Timing& usual, const std::string& shown,
                          const Evidence& evidence, const Checks& blank);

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
using Thresholds = std::span<const Threshold>;
/// A conclusion that is undecided unless `read` decides alike at each threshold.
void at_each_threshold(const Evidence& evidence, Checks& checks, std::span<const Recipe> arms,
                       Thresholds thresholds, const std::string& name,
                       const std::function<Reading(const Formations&, const Threshold&)>& read);

/// A rule about formation steps, which can be applied with any definitions of formation.
using DelayRule = std::function<void(const Evidence&, Checks&, Thresholds)>;
/// Such a rule under each of five definitions of formation, and without each seed.
Sensitivities vary_delay(const DelayRule& rule, const std::string& shown, const Evidence& evidence,
                         const Checks& blank, Thresholds usual = kThresholds);
/// A headline claim reads formation as the paper does.
inline constexpr std::array kPapersThreshold{Threshold{schema::kPaperFormation, ""}};
/// Its rule is also tried with other intervals between evaluations. None of these reads a live run.
Sensitivities vary_headline_delay(const DelayRule& rule, const std::string& shown,
                                  const Evidence& evidence, const Checks& blank);

/// The runs that went 6,000 steps, or 500 past formation. A run that stops early must also have
/// come under `loss`, since it might yet have. The others count as missing.
std::vector<Run> ended_runs(Checks& checks, std::vector<Run> runs, double loss = HUGE_VAL);

using OfRun = std::function<double(const Run&)>;

/// The mean over runs of a value at the end of training. It is only reported unless five runs went
/// the whole 6,000 steps.
void final_figure(Checks& checks, const std::string& name, const std::vector<Run>& runs,
                  const OfRun& value);

/// A rule that `margin` of `value` is positive in every run; the worst value is shown.
void every_run(Checks& checks, const std::string& name, const std::vector<Run>& runs,
               const OfRun& value, const std::function<double(double)>& margin);

inline const Recipe kTextRopeFree = train::text_recipe(Positions::Rope, train::Arm::Free);
inline const Recipe kTextApeFree = train::text_recipe(Positions::Ape, train::Arm::Free);
/// Every finding on text opens so, to say how little was tried.
inline const std::string kOnOneText = "in 4-layer models of a million parameters, on one text, ";

}  // namespace qkspec::bench
