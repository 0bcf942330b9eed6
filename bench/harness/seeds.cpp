#include "bench/harness/seeds.hpp"

#include <algorithm>
#include <cmath>

#include "qk/toy/run.hpp"

namespace qkspec::bench {
namespace {

using stats::Summary;

constexpr std::size_t kPaperSeeds = 5;
constexpr double kAgreement = 3.36;     // Student's t for 99% on 8 degrees of freedom
constexpr double kLeastDeviation = 29;  // that of rounding to a 100-step grid
constexpr double kSettlingSteps = 500;

double last_step(const Table& run) { return run.numbers("step").back(); }
bool is_whole(const Table& run) { return last_step(run) >= toy::kPaperSteps; }

double squared_error(Summary arm) {
  const double deviation =
      arm.count < 2 ? kLeastDeviation : std::max(arm.deviation, kLeastDeviation);
  return deviation * deviation / static_cast<double>(arm.count);
}

bool comparable(const Formation& arm) { return arm.unformed == 0 && arm.steps.size() > 1; }

}  // namespace

std::vector<std::string> grid_arms() {
  return {"ape free", "ape sym", "rope free", "rope sym", "rope imag"};
}

std::map<std::string, Formation> read_formation(const Inputs& inputs, Checks& checks) {
  double latest = 0;
  for (const auto& [arm, runs] : inputs.arms) {
    for (const Run& run : runs)
      latest = std::max(latest, inputs.formation.step(run.for_formation()).value_or(0));
  }
  std::map<std::string, Formation> arms;
  std::size_t total = 0;
  std::size_t unformed = 0;
  std::size_t cut_short = 0;
  std::size_t live = 0;
  for (const auto& [arm, runs] : inputs.arms) {
    Formation& formation = arms[arm];
    for (const Run& run : runs) {
      const Table& table = run.for_formation();
      const auto step = inputs.formation.step(table);
      ++total;
      live += run.live_twin ? 1 : 0;
      if (!step && last_step(table) < latest) {
        ++cut_short;
        continue;
      }
      formation.steps.push_back(step.value_or(last_step(table)));
      formation.ranked.push_back(step.value_or(std::numeric_limits<double>::infinity()));
      formation.unformed += step ? 0 : 1;
    }
    unformed += formation.unformed;
  }
  if (unformed > 0) checks.note(fmt::format("{} of {} runs never formed", unformed, total));
  if (cut_short > 0)
    checks.note(fmt::format("{} of {} runs were stopped too early to rank, and are left out",
                            cut_short, total));
  if (live > 0) checks.note(fmt::format("{} of {} runs were trained live", live, total));
  return arms;
}

bool all_ranked(const std::map<std::string, Formation>& arms) {
  return std::none_of(arms.begin(), arms.end(),
                      [](const auto& arm) { return arm.second.steps.empty(); });
}

Decision unless_overturned(Decision decision, bool may_weaken, bool may_strengthen) {
  return (decision == true && may_weaken) || (decision == false && may_strengthen) ? Decision()
                                                                                   : decision;
}

std::optional<std::size_t> settled_row(const Inputs& inputs, const Run& run) {
  const auto formed = inputs.formation.step(run.table);
  return first_where(run.table.numbers("step"),
                     [&](double step) { return formed && step >= *formed + kSettlingSteps; });
}

Summary printed_formation(const Paper& paper, const std::string& arm) {
  return {paper.at("formation-delay", arm + " mean").value,
          paper.at("formation-delay", arm + " sd").value, kPaperSeeds};
}

void mean_figure(Checks& checks, const Inputs& inputs, const std::string& arm,
                 const Formation& formation) {
  const Summary own = formation.summary();
  const Printed& printed = checks.printed(arm + " mean");
  std::optional<double> tolerance;
  if (inputs.own())
    tolerance = kAgreement * std::sqrt(squared_error(own) +
                                       squared_error(printed_formation(checks.paper(), arm)));
  checks.derived_figure(arm + " mean", printed, own.mean,
                        comparable(formation) ? printed.admits(own.mean, tolerance) : Decision());
}

void ratio_figure(Checks& checks, const Inputs& inputs, const std::string& name,
                  const std::string& arm, const std::string& baseline,
                  const std::map<std::string, Formation>& arms) {
  const std::array<Summary, 4> four{arms.at(arm).summary(), arms.at(baseline).summary(),
                                    printed_formation(checks.paper(), arm),
                                    printed_formation(checks.paper(), baseline)};
  const double ratio = four[0].mean / four[1].mean;
  double variance = 0;
  for (const Summary& summary : four)
    variance += squared_error(summary) / (summary.mean * summary.mean);
  const bool agrees = inputs.own() ? std::abs(std::log(ratio * four[3].mean / four[2].mean)) <=
                                         kAgreement * std::sqrt(variance)
                                   : checks.printed(name).admits(ratio);
  checks.derived_figure(
      name, checks.printed(name), ratio,
      comparable(arms.at(arm)) && comparable(arms.at(baseline)) ? agrees : Decision());
}

void final_figure(Checks& checks, const Inputs& inputs, const std::string& name,
                  const std::vector<Run>& runs, const std::function<double(const Run&)>& value) {
  // Where some runs went the whole way, the others' early ends would only blur the figure.
  const bool any_whole =
      std::any_of(runs.begin(), runs.end(), [](const Run& run) { return is_whole(run.table); });
  std::vector<double> values;
  for (const Run& run : runs) {
    if (is_whole(run.table) || !any_whole) values.push_back(value(run));
  }
  const Summary own = stats::summarise(values);
  if (!inputs.own()) return checks.figure(name, own.mean);
  // The paper prints no deviation for these, so its seeds are taken to spread as ours do.
  const double spread =
      own.deviation * std::sqrt(1 / static_cast<double>(own.count) + 1.0 / kPaperSeeds);
  checks.figure_if(any_whole && own.count >= kPaperSeeds, name, own.mean,
                   checks.printed(name).rounding + kAgreement * spread);
}

void every_run(Checks& checks, const std::string& name, const std::vector<Run>& runs,
               const std::function<double(const Run&)>& value,
               const std::function<double(double)>& margin) {
  Decision passed = true;
  double worst = value(runs.at(0));
  for (const Run& run : runs) {
    const double observed = value(run);
    if (std::isnan(observed) || margin(observed) < margin(worst)) worst = observed;
    if (margin(observed) > 0) continue;
    const auto formed = toy::formation_step(run.table);
    const bool settled =
        is_whole(run.table) ||
        (formed && last_step(run.table) >= static_cast<double>(*formed) + kSettlingSteps);
    if (passed != false) passed = settled ? false : Decision();
  }
  checks.conclusion(name, passed, worst);
}

}  // namespace qkspec::bench
