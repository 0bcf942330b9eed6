// Our own tables, read from folders and cut up by key. Columns identify a table, never its name.
#pragma once

#include "bench/evidence/measurements.hpp"
#include "qk/support/files.hpp"

namespace qkspec::bench {

enum class TableKind { Heads, Effects, Composition, Eigenvalues, Run };

/// The rows of one table that share a key. Those of one kind with the same key are twins.
struct KeyedTable {
  TableKind kind;
  /// ScannedModel and revision, and for effects the effect; for a run, its arm and its seed.
  std::vector<std::string> key;
  Table table;
  InputFile file;
};

/// Every part of every CSV file under `folder`, in the order of their paths. `origin` gives the
/// flags of each part's file. A recorded table must match the digest in its provenance.
std::vector<KeyedTable> read_table_folder(const Path& folder, const InputFile& origin);

/// The parts of one file.
std::vector<KeyedTable> read_table_file(const Path& path, InputFile file);

/// From a part of a heads table, which must have every head.
ScannedModel to_model(const KeyedTable& part);
Run to_run(const KeyedTable& part);

}  // namespace qkspec::bench
