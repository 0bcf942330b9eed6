// Our own tables, read from folders and cut into parts. Columns identify a table, never its name.
#pragma once

#include "bench/harness/inputs.hpp"
#include "qk/support/files.hpp"

namespace qkspec::bench {

enum class TableKind { Heads, Effects, Composition, Eigenvalues, Run };

/// The rows of one table that share a key. Parts of one kind with the same key are twins.
struct Part {
  TableKind kind;
  /// Model and revision, and for effects the effect; for a run, positions, arm and seed.
  std::vector<std::string> key;
  Table table;
  InputFile file;
};

/// Every part of every CSV file under `folder`, in the order of their paths. `origin` gives the
/// flags of each part's file. A recorded table must match the digest in its provenance.
std::vector<Part> read_shelf(const Path& folder, const InputFile& origin);

/// The parts of one file.
std::vector<Part> read_parts(const Path& path, InputFile file);

/// From a part of a heads table, which must have every head.
Model to_model(const Part& part);

}  // namespace qkspec::bench
