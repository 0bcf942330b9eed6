// A saved table, and the JSON file beside it that says how it was made.
#pragma once

#include <optional>

#include "qk/support/outputs.hpp"
#include "qk/table/table.hpp"

namespace qkspec {

/// The two files that saving a table writes: `path`, and its provenance `path`.json. The user named
/// only the first, so this fails if the second exists and qkspec did not write it. Given the
/// `command` that saves it, such as "qkspec scan", it also fails if another command made the table.
Paths table_paths(const Path& path, std::string_view command = "");

/// JSON that records the build, the CPU, the date, the digest of the table's text, and `facts`.
std::string provenance_json(std::string_view csv, const Row& facts);
/// The contents of the two files, for write_files.
std::vector<FileContent> table_files(const Path& path, const Table& table, const Row& facts);
void save_table(const Path& path, const Table& table, const Row& facts);

/// The top-level numbers and strings of the provenance beside `path`, as a one-row table; nothing
/// if there is no such file.
std::optional<Table> read_provenance(const Path& path);

}  // namespace qkspec
