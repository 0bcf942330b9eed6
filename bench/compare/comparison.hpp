// Sorts training runs into the arms of a comparison, and refuses those that cannot be compared.
#pragma once

#include "bench/compare/contrast.hpp"
#include "bench/compare/varied_arms.hpp"
#include "bench/evidence/table_files.hpp"

namespace qkspec::bench {

struct ArmComparison {
  std::string option;
  std::vector<ComparedArm> arms{};  // the baseline comes first
  std::vector<Contrast> contrasts{};
  std::vector<Run> runs{};
  double interval = 0;  // the steps between evaluations

  [[nodiscard]] std::size_t seeds() const { return arms.at(0).formation.runs.size(); }
};

/// Each arm's value of an option, or nothing where it is not used. Two texts or vocabularies that
/// would look alike get their digests.
std::vector<std::optional<std::string>> shown_values(const Arms& arms, const std::string& option);
/// The place of the baseline among the values, where 1.0 is 1. Without one it is the first.
std::size_t baseline_place(const Labels& values, const std::optional<std::string>& baseline);

/// The parts of the tables in a file or a folder. Fails if the folder has an unfinished run.
std::vector<KeyedTable> read_run_files(const Path& path);
/// Runs that exist. They must differ in `option` alone, and every arm must have the same seeds.
ArmComparison compare_given(const std::vector<KeyedTable>& parts, const std::string& option,
                            const std::optional<std::string>& baseline);

/// Fails if `folder` holds a run that is of none of these arms. Returns how many it holds that are
/// of these arms but on other seeds.
std::size_t require_own_folder(const VariedArms& arms, const Path& folder);
/// The runs that were trained for `arms`, in its order.
ArmComparison compare_trained(const VariedArms& arms, std::vector<train::TrainedRun> trained,
                              const std::optional<std::string>& baseline);

}  // namespace qkspec::bench
