// Reads and writes tables as CSV.
#pragma once

#include <optional>

#include "qk/support/files.hpp"
#include "qk/table/table.hpp"

namespace qkspec {

struct CsvOptions {
  /// '.' or ','. If it is not given, it is worked out from the file.
  std::optional<char> decimal_mark{};
  /// Keeps columns that have cells but no heading, such as row names, under an empty name.
  bool keep_unnamed = false;
};

/// Reads commas, semicolons, tabs or bars, in UTF-8, skipping title rows,
/// comment lines and empty rows. docs/tables.md has the rules.
Table parse_csv(std::string_view bytes, const std::string& source, const CsvOptions& options = {});
Table read_csv(const Path& path);
/// Reads CSV or Parquet, whichever the bytes are.
Table parse_table(std::string_view bytes, const std::string& source,
                  const CsvOptions& options = {});

/// Plain CSV at round-trip precision. Text that a spreadsheet would run as a formula gets a
/// leading apostrophe, which parse_csv removes.
std::string to_csv(const Table& table);

}  // namespace qkspec
