#pragma once

#include "qk/support/files.hpp"
#include "qk/table/table.hpp"

namespace qkspec {

/// Reads commas, semicolons, tabs or bars, in any encoding of decode_text, skipping title rows,
/// comment lines and empty rows. docs/tables.md has the rules.
Table parse_csv(std::string_view bytes, const std::string& source);
Table read_csv(const Path& path);

/// Plain CSV at round-trip precision. Text that a spreadsheet would run as a formula gets a
/// leading apostrophe, which parse_csv removes.
std::string to_csv(const Table& table);

}  // namespace qkspec
