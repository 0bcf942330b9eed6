// A whole training run, which can be killed and resumed.
#pragma once

#include <optional>

#include "qk/support/files.hpp"
#include "qk/train/formation.hpp"
#include "qk/train/recipe.hpp"

namespace qkspec::train {

inline constexpr std::size_t kPaperSteps = 6000;

struct RunOptions {
  Recipe recipe{};
  std::size_t steps = kPaperSteps;
  std::size_t eval_every = kPaperInterval;
  /// Ends the run this many steps after the evaluation that first sees formation.
  std::optional<std::size_t> stop_after_formation{};
  /// Ends the run at the first evaluation with `ce_pred` under this. With both, the later end
  /// holds.
  std::optional<double> stop_at_loss{};
  /// Leaves the per-head columns empty, but on this grid of steps and in the last row.
  std::optional<std::size_t> heads_every{};
  /// A folder for the trained model.
  std::optional<Path> save{};
  double seconds_between_saves = 20;
};

/// The arguments of the qkspec command that asks for this run.
std::string arguments_of(const RunOptions& options);

/// Trains, and returns the run table: a row for step 0, every `eval_every` steps and the last.
/// With an output, the table and its provenance are saved at the end. Training state is kept in
/// `output`.state, from which the same call resumes, and a call for more steps carries on.
Table train_run(const RunOptions& options, const std::optional<Path>& output);

/// All that train_run() would write.
std::vector<Path> files_of_run(const RunOptions& options, const std::optional<Path>& output);

}  // namespace qkspec::train
