// A saved table, and the JSON file beside it that says how it was made.
#pragma once

#include <optional>

#include "qk/support/outputs.hpp"
#include "qk/table/table.hpp"

namespace qkspec {

/// `path` and its provenance, for require_writable. The user has named only `path`, so this fails
/// if the other name is taken by a file that qkspec did not write.
Paths table_paths(const Path& path);

/// The build, the CPU, the date, the digest of the table's text, and `facts`.
std::string provenance_json(std::string_view csv, const Row& facts);
/// `path`, and that JSON as `path`.json.
std::vector<FileContent> table_files(const Path& path, const Table& table, const Row& facts);
void save_table(const Path& path, const Table& table, const Row& facts);

/// The top-level numbers and strings of the provenance beside `path`, as a one-row table; nothing
/// if there is no such file.
std::optional<Table> read_provenance(const Path& path);

}  // namespace qkspec
