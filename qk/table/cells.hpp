// Numbers in cells, as people and spreadsheets write them.
#pragma once

#include <optional>

#include "qk/table/table.hpp"

namespace qkspec {

/// Whether the cell is empty, or is NA, NaN, null, #N/A and the like.
bool is_missing(std::string_view cell);

/// A number with the given decimal mark, '.' or ','. The other mark may group thousands.
std::optional<double> parse_number(std::string_view cell, char decimal_mark);

/// Gives each column of texts its numbers, or the reason why it has none; lines[row] is the row's
/// line in the file. Without a `decimal_mark`, a cell such as 1,234 or 1.234 is read with the
/// mark that the file's other numbers use, and is refused if they do not show which that is.
void read_numbers(std::span<Column> columns, std::span<const std::uint32_t> lines, char delimiter,
                  std::optional<char> decimal_mark);

}  // namespace qkspec
