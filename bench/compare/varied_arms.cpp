#include "bench/compare/varied_arms.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "bench/plan/kept.hpp"
#include "qk/options/arguments.hpp"
#include "qk/support/contains.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "qk/train/training.hpp"

namespace qkspec::bench {
namespace {

// The two-sided p when every seed points the same way.
double least_p(std::size_t seeds) { return std::ldexp(2.0, -static_cast<int>(seeds)); }

// A penalty of weight 0 changes no step.
Recipe in_effect(Recipe recipe) {
  if (has_penalty(recipe.arm) && recipe.variant.weight == 0) recipe.arm = train::Arm::Free;
  return train::canonical(recipe);
}

// Warns of a shared option only if no arm uses it.
std::vector<train::RunOptions> read_arms(Arguments shared, const std::string& option,
                                         const Labels& values) {
  std::vector<train::RunOptions> arms;
  train::UnusedOptions by_all;
  for (const std::string& value : values) {
    shared.values[option] = {value};
    train::UnusedOptions unused;
    const train::RunOptions& arm = arms.emplace_back(train::read_run_options(shared, unused));
    if (unused.contains(option))
      fail("--vary {} would change nothing, since {}; choose {}", option, unused.at(option),
           option == "rotary" ? "--positions rope" : "a --penalty such as sym");
    if (option == "positions" && kPositions.of(arm.recipe.positions) != value)
      fail("--rotary 0 would leave the arm {} with no positions; remove it", value);
    if (arm.steps == 0) fail("--steps is 0, so no run could learn; raise it");
    if (arms.size() == 1) by_all = unused;
    std::erase_if(by_all, [&](const auto& named) { return !unused.contains(named.first); });
  }
  train::warn_of_unused(by_all);
  return arms;
}

std::string rough_duration(double seconds) {
  if (seconds < 7.5) return "a few seconds";
  if (seconds < 45) return fmt::format("about {:.0f} seconds", 10 * std::round(seconds / 10));
  if (seconds < 90) return "about a minute";
  if (seconds < 5400) return fmt::format("about {:.0f} minutes", seconds / 60);
  return fmt::format("about {:.0f} hours", seconds / 3600);
}

}  // namespace

std::size_t least_seeds(std::size_t contrasts) {
  std::size_t seeds = 1;
  while (static_cast<double>(contrasts) * least_p(seeds) > kComparisonLevel) ++seeds;
  return seeds;
}

std::string too_few_seeds(std::size_t seeds, std::size_t contrasts) {
  const std::size_t enough = least_seeds(contrasts);
  if (seeds >= enough) return "";
  const double least = least_p(seeds);
  if (least > kComparisonLevel)
    return fmt::format(
        "{} seed{} too few to decide anything: p cannot fall under {:.3g}, and it takes {}. Use at least {} seeds.",
        seeds, seeds == 1 ? " is" : "s are", least, kComparisonLevel, enough);
  return fmt::format(
      "{} seeds are too few to decide one arm alone: after correction, p can reach {} only if {} of the {} arms differ from the baseline. Use at least {} seeds.",
      seeds, kComparisonLevel, std::ceil(static_cast<double>(contrasts) * least / kComparisonLevel),
      contrasts, enough);
}

std::string arm_option(std::string name, std::string_view flag) {
  name.erase(0, name.find_first_not_of('-'));
  std::ranges::replace(name, '_', '-');
  if (name == "arm") return "penalty";  // as a run's table calls it
  const Labels options = train::arm_options();
  if (contains(options, name)) return name;
  const bool watches = name == "steps" || name == "eval-every" || name.starts_with("stop-");
  fail("{} names '{}', {}; choose from {}", flag, name,
       name == "seed" ? "but every arm has the same seeds"
       : watches      ? "which changes when formation is seen, and not when it comes"
                      : "which is no single option that changes how a run learns",
       fmt::join(options, ", "));
}

VariedArms vary_arms(Arguments shared, const std::string& option, const Labels& values) {
  if (values.size() < 2 || contains(values, std::string()))
    fail("--vary {0} needs two values or more, and no empty one; write --vary {0}=A,B", option);
  if (shared.has(option)) fail("--{0} is given beside --vary {0}; remove it", option);
  shared.values.emplace("positions", Labels{"rope"});
  shared.values.emplace("penalty", Labels{"free"});
  shared.values.emplace("seed", Labels{fmt::format("0-{}", kComparedSeeds - 1)});
  shared.values.emplace("stop-after-formation", Labels{"0"});

  const WarningsOnce once;
  std::vector<std::vector<train::PreparedRun>> arms;
  for (const train::RunOptions& options : read_arms(std::move(shared), option, values)) {
    arms.push_back(train::prepare_seeds(options, values.size()));
    for (std::size_t earlier = 0; earlier + 1 < arms.size(); ++earlier) {
      if (in_effect(arms[earlier][0].recipe()) == in_effect(arms.back()[0].recipe()))
        fail("--vary {}: {} and {} give the same run{}; keep one of them", option, values[earlier],
             values[arms.size() - 1],
             arms[earlier][0].recipe() == arms.back()[0].recipe() ? "" : " under --weight 0");
    }
  }
  VariedArms varied{option, values};
  for (std::size_t seed = 0; seed < arms[0].size(); ++seed) {
    for (const auto& arm : arms) varied.runs.push_back(arm[seed]);
  }
  return varied;
}

TrainingTime training_time(const VariedArms& arms, const std::optional<Path>& folder) {
  const Labels names = train::table_names(arms.runs);
  const auto cores = static_cast<double>(thread_count());
  TrainingTime time;
  for (std::size_t i = 0; i < names.size(); ++i) {
    train::RunOptions options = arms.runs[i].options;
    if (folder && std::filesystem::exists(*folder / (names[i] + ".state")) &&
        is_reusable({names[i], options, 0}, *folder / names[i])) {
      ++time.runs_done;
      continue;
    }
    options.recipe = arms.runs[i].recipe();
    time.likely += training_cost(options) / cores;
    options.stop_after_formation.reset();
    options.stop_at_loss.reset();
    time.longest += training_cost(options) / cores;
  }
  return time;
}

std::string describe_training(const VariedArms& arms, const TrainingTime& time) {
  const std::string start = fmt::format("{} arms on {} seed{}", arms.values.size(), arms.seeds(),
                                        arms.seeds() == 1 ? "" : "s");
  if (time.runs_done == arms.runs.size()) return start + ": every run is already done.";
  const std::string likely = rough_duration(time.likely);
  const std::string longest = rough_duration(time.longest);
  return fmt::format(
      "{}{}: {}{}.", start,
      time.runs_done > 0 ? fmt::format(", with {} of the runs already done", time.runs_done) : "",
      likely, likely == longest ? "" : fmt::format(", or {} if no run learns", longest));
}

}  // namespace qkspec::bench
