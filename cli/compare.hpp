// `qkspec compare`, for the command and for Python.
#pragma once

#include "bench/compare/comparison.hpp"
#include "qk/options/arguments.hpp"

namespace qkspec::cli {

/// Arms that are to be trained, whose options and folder have been checked.
struct PlannedComparison {
  bench::VariedArms arms;
  std::optional<std::string> baseline;
  std::optional<Path> folder;
  bench::TrainingTime time;
  std::string command;  // for the provenance

  /// Why the seeds cannot decide; empty if they can.
  [[nodiscard]] std::string doubt() const;
};

/// Writes nothing. `shared` holds the options of train that all the arms have.
PlannedComparison plan_comparison(const Arguments& shared, const std::string& option,
                                  const std::vector<std::string>& values,
                                  const std::optional<std::string>& baseline,
                                  const std::optional<Path>& folder);
/// Trains the arms, or resumes them, and saves all in the plan's folder if it has one.
bench::ArmComparison train_and_compare(const PlannedComparison& plan);

/// Compares the runs in files and folders, and those of tables in memory.
bench::ArmComparison compare_runs(const std::vector<std::variant<Path, Table>>& runs,
                                  const std::string& option,
                                  const std::optional<std::string>& baseline,
                                  const std::optional<Path>& folder);

}  // namespace qkspec::cli
