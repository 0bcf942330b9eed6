#include "bench/claims/shared/training_rules.hpp"

#include <algorithm>
#include <cmath>

#include "qk/toy/run.hpp"

namespace qkspec::bench {
namespace {

using stats::Summary;

constexpr double kAgreement = 3.36;     // Student's t for 99% on 8 degrees of freedom
constexpr double kLeastDeviation = 29;  // that of rounding to a 100-step grid

bool is_whole(const Run& run) { return run.last_step() >= toy::kPaperSteps; }

double squared_error(Summary arm) {
  const double deviation =
      arm.count < 2 ? kLeastDeviation : std::max(arm.deviation, kLeastDeviation);
  return deviation * deviation / static_cast<double>(arm.count);
}

bool comparable(const Formation& arm) { return arm.unformed == 0 && arm.steps.size() > 1; }

}  // namespace

Decision unless_overturned(Decision decision, bool may_weaken, bool may_strengthen) {
  return (decision == true && may_weaken) || (decision == false && may_strengthen) ? Decision()
                                                                                   : decision;
}

Summary printed_formation(const Paper& paper, const Recipe& arm) {
  return {paper.at("formation-delay", arm_name(arm) + " mean").value,
          paper.at("formation-delay", arm_name(arm) + " sd").value, kPaperSeeds};
}

void mean_figure(Checks& checks, const Formation& arm) {
  const Summary ours = arm.summary();
  const Summary printed = printed_formation(checks.paper(), arm.arm);
  const double margin = kAgreement * std::sqrt(squared_error(ours) + squared_error(printed));
  checks.figure_over_seeds(arm_name(arm.arm) + " mean", ours.mean,
                           std::abs(ours.mean - printed.mean) <= margin, comparable(arm));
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
  checks.figure_over_seeds(name, ratio, gap <= kAgreement * std::sqrt(variance),
                           comparable(arm) && comparable(baseline));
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
  checks.final_figure(name, ours.mean, any_whole && ours.count >= kPaperSeeds, kAgreement * spread);
}

void every_run(Checks& checks, const std::string& name, const std::vector<Run>& runs,
               const OfRun& value, const std::function<double(double)>& margin) {
  Decision passed = true;
  double worst = value(runs.at(0));
  for (const Run& run : runs) {
    const double observed = value(run);
    if (std::isnan(observed) || margin(observed) < margin(worst)) worst = observed;
    if (margin(observed) > 0) continue;
    const bool settled = is_whole(run) || run.settled_row();
    if (passed != false) passed = settled ? false : Decision();
  }
  checks.conclusion(name, passed, worst);
}

}  // namespace qkspec::bench
