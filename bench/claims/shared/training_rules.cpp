// A few seeds vary enough that a faithful replication would seldom match a printed figure digit for
// digit. So our own runs are compared with the paper's in these ways, while a replay is judged as
// the author's tables are:
// - A mean agrees within 3.36·√(s²own/n + s²printed/5), each s being at least 29 steps. For a ratio
//   the same holds on logs, summing (s/mean)²/n over the four arms.
// - A figure from the end of training is checked only with five runs of 6,000 steps.
// - The paper's other p, q, effect sizes, shifts and deviations are shown, and not checked.
//
// Intervals are Student's, since a percentile bootstrap of five values covers only 84%.
#include "bench/claims/shared/training_rules.hpp"

#include <algorithm>
#include <cmath>

#include "qk/support/contains.hpp"

namespace qkspec::bench {
namespace {

using stats::Summary;

constexpr double kAgreement = 3.36;     // Student's t for 99% on 8 degrees of freedom
constexpr double kLeastDeviation = 29;  // that of rounding to a 100-step grid

using schema::Comparison;
constexpr std::array<schema::Condition, 5> kDefinitionsOfFormation{
    {schema::kPaperFormation.condition,
     {column::kCePred, Comparison::Below, 1},
     {column::kCePred, Comparison::Below, kSharpLoss},
     {column::kIndBest, Comparison::Above, 0.5},
     {column::kPrevBest, Comparison::Above, 0.5}}};

bool is_whole(const Run& run) { return run.last_step() >= train::kPaperSteps; }

double squared_error(Summary arm) {
  const double deviation =
      arm.count < 2 ? kLeastDeviation : std::max(arm.deviation, kLeastDeviation);
  return deviation * deviation / static_cast<double>(arm.count);
}

bool comparable(const Formation& arm) { return arm.unformed() == 0 && arm.runs.size() > 1; }

// A definition of formation that no run can be read by is not tried. If only some can, it is
// undecided, so that a poorer table never makes an answer look firmer.
void try_definition(Sensitivity& among, const std::string& label,
                    const schema::FormationRule& formed, const DelayRule& rule,
                    const Evidence& evidence, const Checks& blank) {
  const auto readable = [&](const Run& run) {
    return run.table->has(formed.condition.name) && contains(run["step"], formed.interval);
  };
  if (std::ranges::none_of(evidence.all_runs, readable)) return;
  if (!std::ranges::all_of(evidence.all_runs, readable))
    return among.choices.push_back({label, kUndecided});
  const std::array only{Threshold{formed, ""}};
  among.choices.push_back(try_rule(
      label, [&](Checks& checks) { rule(evidence, checks, only); }, among.value_name, blank));
}

}  // namespace

Decision unless_overturned(Decision decision, bool may_weaken, bool may_strengthen) {
  return (decision == kHolds && may_weaken) || (decision == kFails && may_strengthen) ? kUndecided
                                                                                      : decision;
}

std::optional<Formations> formations(const Evidence& evidence, Checks& checks,
                                     std::span<const Recipe> arms,
                                     const schema::FormationRule& rule, Seeds seeds) {
  const Formations all = formations_of(evidence.runs(arms, seeds), rule);
  double latest = 0;
  std::size_t total = 0;
  for (const Formation& arm : all) {
    total += arm.runs.size();
    for (const Formation::Point& run : arm.runs)
      latest = std::max(latest, run.formed ? run.step : 0);
  }
  Formations ranked;
  std::size_t unformed = 0;
  for (const Formation& formation : all) {
    // A rule knows a replayed arm by the name of the paper's.
    const Recipe arm =
        evidence.kind == EvidenceKind::Replay ? on_own_streams(formation.arm) : formation.arm;
    for (const auto& [seed, step, formed] : formation.runs) {
      if (!formed && step < latest) {
        const std::string name = run_name(with_seed(formation.arm, seed));
        checks.left_out(
            fmt::format("{}, which was stopped at step {}, too early to rank", name, step));
        checks.missing(name);
        continue;
      }
      ranked.add(with_seed(arm, seed), step, formed);
      unformed += formed ? 0 : 1;
    }
  }
  if (unformed > 0) checks.note(fmt::format("{} of {} runs never formed", unformed, total));
  return ranked.size() == arms.size() ? std::optional(ranked) : std::nullopt;
}

void plot_ratio(Checks& checks, const std::string& row, const Ratio& ratio) {
  const stats::Interval shown = ratio.shown();
  if (!ratio.may_be_smaller)
    checks.plot({row, shown.estimate, shown.low, shown.high,
                 ratio.may_be_larger ? Glyph::LowerBound : Glyph::Estimate});
}

double half_changed(const HeadHistory& head, const char* measure, std::size_t last) {
  const std::vector<double>& values = head[measure];
  const double change = values[last] - values[0];
  const auto row =
      first_where(values, [&](double value) { return (value - values[0]) / change >= 0.5; });
  return row ? head["step"][*row] : kMissing;
}

double half_risen(const HeadHistory& head, const char* measure, std::size_t last) {
  return head[measure][last] > head[measure][0] ? half_changed(head, measure, last) : kMissing;
}

double onset_by_rank(const HeadHistory& head, const char* measure, std::size_t last) {
  const std::vector<double>& percentiles = head[column::percentile(measure)];
  std::size_t row = last;
  while (percentiles[last] >= kStandsOut && row > 1 && percentiles[row - 1] >= kStandsOut) --row;
  return head["step"][row];
}

Sensitivities vary_timing(const TimingRule& rule, const Timing& usual, const std::string& shown,
                          const Evidence& evidence, const Checks& blank) {
  const auto choice = [&]<class T>(const char* label, T Timing::*what, T value) {
    Timing timing = usual;
    timing.*what = value;
    return try_rule(
        label, [&](Checks& checks) { rule(evidence, checks, timing); }, shown, blank);
  };
  return {{"the measure",
           "the rule",
           shown,
           {choice("the phase", &Timing::signature, column::kRopeImagFrac),
            choice("the rotation", &Timing::signature, column::kDHead)}},
          {"the kind of onset",
           "the rule",
           shown,
           {choice("by rank", &Timing::by_rank, true),
            choice("by half of the rise", &Timing::by_rank, false)}},
          {"what it is timed against",
           "the rule",
           shown,
           {choice("induction", &Timing::against_induction, true),
            choice("the head's attention", &Timing::against_induction, false)}}};
}

Summary printed_formation(const Paper& paper, const Recipe& arm) {
  return {paper.at("formation-delay", arm_name(arm) + " mean").value,
          paper.at("formation-delay", arm_name(arm) + " sd").value, kPaperSeeds};
}

void mean_figure(Checks& checks, const Formation& arm) {
  const Summary ours = arm.summary();
  const Summary printed = printed_formation(checks.paper(), arm.arm);
  const double margin = kAgreement * std::sqrt(squared_error(ours) + squared_error(printed));
  checks.figure_over_seeds(
      arm_name(arm.arm) + " mean", ours.mean,
      comparable(arm) ? std::abs(ours.mean - printed.mean) <= margin : kUndecided);
}

void ratio_figure(Checks& checks, const std::string& name, const Formation& arm,
                  const Formation& baseline) {
  const std::array<Summary, 4> four{arm.summary(), baseline.summary(),
                                    printed_formation(checks.paper(), arm.arm),
                                    printed_formation(checks.paper(), baseline.arm)};
  const double ratio = four[0].mean / four[1].mean;
  double variance = 0;
  for (const Summary& summary : four)
    variance += squared_error(summary) / (summary.mean * summary.mean);
  const double gap = std::abs(std::log(ratio * four[3].mean / four[2].mean));
  checks.figure_over_seeds(name, ratio,
                           comparable(arm) && comparable(baseline)
                               ? gap <= kAgreement * std::sqrt(variance)
                               : kUndecided);
  checks.within(stats::ratio_interval(four[0], four[1]));
}

void at_each_threshold(const Evidence& evidence, Checks& checks, std::span<const Recipe> arms,
                       Thresholds thresholds, const std::string& name,
                       const std::function<Reading(const Formations&, const Threshold&)>& read) {
  std::vector<Reading> readings;
  for (const Threshold& at : thresholds) {
    if (const auto formed = formations(evidence, checks, arms, at.rule))
      readings.push_back(read(*formed, at));
  }
  if (readings.empty()) return;
  const bool agree =
      readings.size() == thresholds.size() && readings[0].decision == readings.back().decision;
  checks.conclusion(name + ", at both thresholds", agree ? readings[0].decision : kUndecided,
                    std::isnan(readings[0].value) ? 0 : readings[0].value);
  if (agree || readings.size() < 2) return;
  const auto word = [](Decision decision) {
    return !decision ? "is undecided" : *decision ? "holds" : "fails";
  };
  checks.note(fmt::format("the rule {} at ce_pred < 2.154, and {} at < 0.5",
                          word(readings[0].decision), word(readings[1].decision)));
}

Sensitivities vary_delay(const DelayRule& rule, const std::string& shown, const Evidence& evidence,
                         const Checks& blank, Thresholds usual) {
  Sensitivity definitions{"the definition of formation", "the rule", shown};
  for (const schema::Condition& other : kDefinitionsOfFormation)
    try_definition(definitions, other.describe(), {other, usual[0].rule.interval}, rule, evidence,
                   blank);
  const auto as_usual = [&](const Evidence& on, Checks& checks) { rule(on, checks, usual); };
  return {definitions, omit_each_seed(as_usual, shown, evidence, blank)};
}

Sensitivities vary_headline_delay(const DelayRule& rule, const std::string& shown,
                                  const Evidence& evidence, const Checks& blank) {
  Sensitivity intervals{"the evaluation interval", "the rule", shown};
  for (const std::size_t interval : {20, 40, 60, 80, 100, 200, 300, 400, 500})
    try_definition(intervals, fmt::format("every {} steps", interval),
                   schema::loss_below(schema::kFormationLoss, interval), rule, evidence, blank);
  Sensitivities all = vary_delay(rule, shown, evidence, blank, kPapersThreshold);
  all.insert(all.begin() + 1, intervals);
  return all;
}

std::vector<Run> ended_runs(Checks& checks, std::vector<Run> runs, double loss) {
  std::erase_if(runs, [&](const Run& run) {
    if (is_whole(run) || (run.settled_row() && run[column::kCePred].back() < loss)) return false;
    checks.left_out(fmt::format("{}, which was stopped at step {}, {}", run_name(run.recipe),
                                run.last_step(),
                                run.settled_row() ? "before it had solved the task"
                                                  : "short of 500 steps after formation"));
    checks.missing(run_name(run.recipe));
    return true;
  });
  return runs;
}

void final_figure(Checks& checks, const std::string& name, const std::vector<Run>& runs,
                  const OfRun& value) {
  // Where some runs went the whole way, the others' early ends would only blur the figure.
  const bool any_whole = std::ranges::any_of(runs, is_whole);
  std::vector<double> values;
  for (const Run& run : runs) {
    if (is_whole(run) || !any_whole) values.push_back(value(run));
  }
  const Summary ours = stats::summarise(values);
  // The paper prints no deviation for these, so its seeds are taken to spread as ours do.
  const double spread =
      ours.deviation * std::sqrt(1 / static_cast<double>(ours.count) + 1.0 / kPaperSeeds);
  const double tolerance =
      checks.printed(name).rounding + (checks.on_own_evidence() ? kAgreement * spread : 0);
  checks.figure_if(any_whole && ours.count >= kPaperSeeds, name, ours.mean, tolerance);
}

void every_run(Checks& checks, const std::string& name, const std::vector<Run>& runs,
               const OfRun& value, const std::function<double(double)>& margin) {
  if (runs.empty()) {
    checks.conclusion(name + ", with no run that has ended", kUndecided, 0);
    return;
  }
  double worst = value(runs[0]);
  for (const Run& run : runs) {
    if (std::isnan(value(run)) || margin(value(run)) < margin(worst)) worst = value(run);
  }
  checks.conclusion_of_run(name, margin(worst) > 0, worst);
}

}  // namespace qkspec::bench
