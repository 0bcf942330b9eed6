// One line of a token file.
#pragma once

#include <string_view>

#include "qk/scan/sequences.hpp"

namespace qkspec::scan {

struct TokenLine {
  forward::Sequence tokens{};  // up to the stray word
  std::string_view stray{};    // the first word that is not a token id
  bool has_gap = false;        // a cell before the last id is empty or missing
};

bool separates_ids(char c);
TokenLine parse_token_line(std::string_view text);

/// Whether the ids are first, first + 1, and so on, as the numbers of rows or columns are.
bool counts_from(forward::Token first, const forward::Sequence& tokens);

/// Whether a line that has a stray word is a sequence with a bad cell, and so is no heading.
bool is_damaged_sequence(std::string_view text, const TokenLine& line);

/// A cell such as 50,256 in a line whose cells are parted in another way. It would read as two ids,
/// and is probably one. Empty if there is none.
std::string_view find_split_id(std::string_view text);

/// How many cells hold one number, in a line of which one other cell holds a whole list of ids.
std::size_t numbers_beside_list(std::string_view text);

}  // namespace qkspec::scan
