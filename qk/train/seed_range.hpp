// Several runs at once.
#pragma once

#include <functional>

#include "qk/train/run.hpp"

namespace qkspec::train {

/// Calls run(i) for each i. A run to a core is the fastest use of the cores, so that is how they
/// go, unless there are fewer runs than half the cores.
void share_cores(std::size_t runs, const std::function<void(std::size_t)>& run);

/// Trains the seeds from the recipe's to `last_seed`, and returns their rows. `folder` gets a table
/// for each, and formation.csv, which also keeps the rows of its earlier runs. Models are saved to
/// subfolders that are named like the tables.
Table train_seeds(const RunOptions& options, std::uint64_t last_seed,
                  const std::optional<Path>& folder);

}  // namespace qkspec::train
