// Our own tables, read from folders and cut up by key. Columns identify a table, never its name.
#pragma once

#include <map>

#include "bench/evidence/measurements.hpp"
#include "qk/support/files.hpp"

namespace qkspec::bench {

enum class TableKind { Heads, Effects, Composition, Eigenvalues, Run, Formation };

/// The rows of one table that share a key. Those of one kind with the same key are twins.
struct KeyedTable {
  TableKind kind;
  /// Model (with its stack) and revision, and for effects the effect; for a run, its arm, its
  /// seed and the digests of any text.
  std::vector<std::string> key;
  Table table;
  InputFile file;
  /// The text on which an effect was measured, if its provenance says.
  std::string corpus{};
  /// The provenance beside it has another digest, and so was not read.
  bool foreign_provenance = false;

  /// Of its model: the paper's label if it has one.
  [[nodiscard]] std::string label() const { return label_of(key[0]); }
  [[nodiscard]] bool untrained() const;
  [[nodiscard]] bool of_same_checkpoint(const KeyedTable& other) const {
    return key[0] == other.key[0] && key[1] == other.key[1];
  }
  /// "ape sym seed 3", or "the scan of gpt2 at main".
  [[nodiscard]] std::string name() const;
  /// The N of a revision such as "stepN".
  [[nodiscard]] std::optional<double> training_step() const;
};

/// Every part of every CSV file under `folder`, in the order of their paths. `origin` gives the
/// flags of each part's file. A recorded table must match the digest in its provenance. Any
/// other file is named in a warning.
std::vector<KeyedTable> read_table_folder(const Path& folder, const InputFile& origin);

/// The files under `folder` that could be tables, and their provenance; none if it is no folder.
std::vector<Path> tables_under(const Path& folder);

/// The parts of one file.
std::vector<KeyedTable> read_table_file(const Path& path, InputFile file);

/// The parts of a table in memory.
std::vector<KeyedTable> split_table(const Table& table);
/// The same, for one that was read from this file.
std::vector<KeyedTable> split_table(const Table& table, const InputFile& file);

/// From a part of a heads table, which must have every head.
ScannedModel to_model(const KeyedTable& part);
/// From a part of a run table, which must have every evaluation.
Run to_run(const KeyedTable& part);
/// From a model's checkpoints, by training step.
Series to_series(const std::string& label, const std::map<double, ScannedModel>& checkpoints);

}  // namespace qkspec::bench
