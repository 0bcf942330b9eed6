#pragma once

#include "qk/table/table.hpp"

namespace qkspec {

/// Reads flat Parquet: integer, float, boolean and string columns, plain or dictionary-coded,
/// uncompressed or Snappy. Everything else is refused by name.
Table parse_parquet(std::string_view bytes, const std::string& source);

}  // namespace qkspec
