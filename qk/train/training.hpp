// The one entry to training, for the command, for Python and for the experiment's jobs.
#pragma once

#include <functional>

#include "qk/train/run.hpp"

namespace qkspec::train {

/// Checks the options and the outputs, and then trains each seed that the options ask for.
///
/// With one seed, `output` is the run's table. With a range of seeds it is a folder, which gets a
/// table for each run, and formation.csv, which also keeps the rows of other runs. A run that never
/// formed has the step inf there, so that it ranks last. Models are then saved to subfolders that
/// are named like the tables.
std::vector<TrainedRun> run_training(const RunOptions& options, const std::optional<Path>& output);

/// Checks the options, reads their text, and gives a run for each of their seeds. `arms` is how
/// many such sets will be trained together, and so share the memory.
std::vector<PreparedRun> prepare_seeds(const RunOptions& options, std::size_t arms = 1);
/// The name of each run's table. Runs that differ only in a text or its vocabulary get its digest.
std::vector<std::string> table_names(const std::vector<PreparedRun>& runs);
/// Trains different runs side by side, and fills `folder` as for a range of seeds.
std::vector<TrainedRun> train_together(std::vector<PreparedRun> runs,
                                       const std::optional<Path>& folder);

/// Calls run(i) for each i. A run to a core is the fastest use of the cores, so that is how they
/// go, unless there are fewer runs than half the cores.
void share_cores(std::size_t runs, const std::function<void(std::size_t)>& run);

}  // namespace qkspec::train
