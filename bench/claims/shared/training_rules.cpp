#include "bench/claims/shared/training_rules.hpp"

#include <algorithm>
#include <cmath>

#include "qk/train/run.hpp"

namespace qkspec::bench {
namespace {

using stats::Summary;

constexpr double kAgreement = 3.36;     // Student's t for 99% on 8 degrees of freedom
constexpr double kLeastDeviation = 29;  // that of rounding to a 100-step grid

bool is_whole(const Run& run) { return run.last_step() >= train::kPaperSteps; }

double squared_error(Summary arm) {
  const double deviation =
      arm.count < 2 ? kLeastDeviation : std::max(arm.deviation, kLeastDeviation);
  return deviation * deviation / static_cast<double>(arm.count);
}

bool comparable(const Formation& arm) { return arm.unformed == 0 && arm.steps.size() > 1; }

}  // namespace

Decision unless_overturned(Decision decision, bool may_weaken, bool may_strengthen) {
  return (decision == kHolds && may_weaken) || (decision == kFails && may_strengthen) ? kUndecided
                                                                                      : decision;
}

double half_changed(const Run& run, const std::string& measure, std::size_t head,
                    std::size_t last) {
  const std::vector<double>& values = run.of_head(measure, head);
  const double change = values[last] - values[0];
  const auto row =
      first_where(values, [&](double value) { return (value - values[0]) / change >= 0.5; });
  return row ? run["step"][*row] : kMissing;
}

double half_risen(const Run& run, const std::string& measure, std::size_t head, std::size_t last) {
  const std::vector<double>& values = run.of_head(measure, head);
  return values[last] > values[0] ? half_changed(run, measure, head, last) : kMissing;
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

void at_both_thresholds(Evidence& evidence, Checks& checks, std::span<const Recipe> arms,
                        const std::string& name,
                        const std::function<Reading(const Formations&, const Threshold&)>& read) {
  std::vector<Reading> readings;
  for (const Threshold& at : kThresholds) {
    const Formations formed = evidence.formation(arms, at.rule, kFirstSeeds);
    if (formed.all_ranked()) readings.push_back(read(formed, at));
  }
  if (readings.empty()) return;
  const bool agree = readings.size() == 2 && readings[0].decision == readings[1].decision;
  checks.conclusion(name + ", at both thresholds", agree ? readings[0].decision : kUndecided,
                    std::isnan(readings[0].value) ? 0 : readings[0].value);
  if (agree || readings.size() < 2) return;
  const auto word = [](Decision decision) {
    return !decision ? "is undecided" : *decision ? "holds" : "fails";
  };
  checks.note(fmt::format("the rule {} at ce_pred < 2.154, and {} at < 0.5",
                          word(readings[0].decision), word(readings[1].decision)));
}

std::vector<Run> ended_runs(Checks& checks, std::vector<Run> runs) {
  std::erase_if(runs, [&](const Run& run) {
    if (is_whole(run) || run.settled_row()) return false;
    checks.left_out(
        fmt::format("{}, which was stopped at step {}, short of 500 steps after formation",
                    run_name(run.recipe), run.last_step()));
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
  checks.conclusion(name, margin(worst) > 0, worst);
}

bool check_all_trained(Checks& checks, const RunSet& runs) {
  checks.conclusion(fmt::format("all {} runs", runs.planned), runs.whole() ? kHolds : kUndecided,
                    static_cast<double>(runs.all.size()));
  return runs.whole();
}

}  // namespace qkspec::bench
