// Reads our own tables from files, and cuts each into the parts that share a key.
#pragma once

#include "bench/evidence/measurements.hpp"

namespace qkspec::bench {

using schema::TableKind;

/// The rows of one table that share a key.
struct KeyedTable {
  TableKind kind;
  schema::Key key;
  std::shared_ptr<const Table> table;
  InputFile file;
  /// Empty unless a provenance with the table's digest lies beside it.
  Table provenance{};
  /// A provenance lies beside it, but has another digest.
  bool foreign_provenance = false;
};

/// The checkpoint that a key of a scan or of an effect names.
const schema::ScanKey& scan_key_of(const schema::Key& key);

/// The parts of a table in memory.
std::vector<KeyedTable> split_table(const Table& table);
/// The parts of one file, which verdicts will call `name`. A table of the record must match the
/// digest in its provenance.
std::vector<KeyedTable> read_table_file(const Path& path, const std::string& name, Origin origin);
/// The parts of every table under `folder`, in the order of their paths. Any other file is named in
/// a warning, and two different tables with one key are an error.
std::vector<KeyedTable> read_table_folder(const Path& folder, Origin origin);
/// The files under `folder` that read_table_folder() reads.
std::vector<Path> table_paths_under(const Path& folder);
/// The files under `folder` that could be tables, and their provenance. No output may replace them.
std::vector<Path> files_to_protect(const Path& folder);

/// From any row of a heads table.
ModelKind model_kind(const Table& heads);
/// From a part of a heads table, which must have every head.
ScannedModel to_model(const KeyedTable& part);
/// From a part of a run table, which must have every evaluation.
Run to_run(const KeyedTable& part);

}  // namespace qkspec::bench
