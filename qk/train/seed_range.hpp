// Several runs at once.
#pragma once

#include <functional>

#include "qk/train/run.hpp"

namespace qkspec::train {

/// Calls run(i) for each i. A run to a core is the fastest use of the cores, so that is how they
/// go, unless there are fewer runs than half the cores.
void share_cores(std::size_t runs, const std::function<void(std::size_t)>& run);

/// Trains the range of seeds, and returns their rows. `folder` gets a table for each, and
/// formation.csv, which also keeps the rows of other runs. Models are saved to subfolders that are
/// named like the tables.
Table train_seeds(const RunOptions& options, const std::optional<Path>& folder,
                  std::vector<Row>* provenance = nullptr);

/// What `qkspec train` does: train_seeds() for a range of seeds, and otherwise train_run().
/// `provenance` gets a row for each run.
Table train_as_asked(const RunOptions& options, const std::optional<Path>& output,
                     std::vector<Row>* provenance = nullptr);

}  // namespace qkspec::train
