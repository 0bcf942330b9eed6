// A whole training run, which can be killed and resumed.
#pragma once

#include <memory>

#include "qk/train/options.hpp"

namespace qkspec::train {

class Corpus;

/// Valid options, with their text read. Runs of several seeds can share the text.
struct PreparedRun {
  explicit PreparedRun(const RunOptions& asked_for, std::size_t runs_at_once = 1);

  RunOptions options;
  std::shared_ptr<const Corpus> corpus;  // null for the paper's task

  /// With the digests of the text, and the size that its vocabulary turned out to have.
  [[nodiscard]] Recipe recipe() const;
};

/// Nothing if there is no such file, or it is not a table of runs as training writes them.
std::optional<Table> read_run_table(const Path& path);
/// Fails if the table at `path` is another run's, or has rows that this run would lose.
void require_own_table(const PreparedRun& run, const Path& path);

struct TrainedRun {
  Table table;  // a row for step 0, every `eval_every` steps and the last
  Row provenance;
};

/// With an output, the table and its provenance are saved at the end. Training state is kept in
/// `output`.state, from which the same call resumes, and a call for more steps carries on. It
/// fails if the output or the folder to save in belongs to another run, finished or not.
TrainedRun train_prepared(const PreparedRun& prepared, const std::optional<Path>& output);

}  // namespace qkspec::train
