// The runs that `qkspec compare --vary` asks for: an arm for each value of one option, all on the
// same seeds.
#pragma once

#include "bench/plan/jobs.hpp"

namespace qkspec::bench {

/// A comparison is decided by a corrected p of at most this.
inline constexpr double kComparisonLevel = 0.05;
/// How many seeds it trains, unless --seed says otherwise.
inline constexpr std::uint64_t kComparedSeeds = 8;

/// The fewest seeds that can decide one arm, when so many are held against a baseline and the
/// others do not differ from it.
std::size_t least_seeds(std::size_t contrasts);
/// Why so many seeds cannot decide, or not always, and what to do; empty if they can.
std::string too_few_seeds(std::size_t seeds, std::size_t contrasts);

/// The option of train that a user means by `name`. Fails unless it changes the course of a run.
/// `flag` is where the name was given: "--vary" or "--by".
std::string arm_option(std::string name, std::string_view flag);

struct VariedArms {
  std::string option;
  Labels values;
  /// Seed by seed, and within a seed in the order of the values.
  std::vector<train::PreparedRun> runs{};

  [[nodiscard]] std::size_t seeds() const { return runs.size() / values.size(); }
};

/// `shared` holds the options of train that all the arms have. Fails if two arms are the same run.
VariedArms vary_arms(Arguments shared, const std::string& option, const Labels& values);

/// Rough seconds on this many threads, without the runs that `folder` already holds.
struct TrainingTime {
  double likely = 0;
  double longest = 0;  // if no run forms
  std::size_t runs_done = 0;
};
TrainingTime training_time(const VariedArms& arms, const std::optional<Path>& folder);
/// Such as "2 arms on 8 seeds: about a minute."
std::string describe_training(const VariedArms& arms, const TrainingTime& time);

}  // namespace qkspec::bench
