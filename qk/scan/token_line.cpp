#include "qk/scan/token_line.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "qk/table/cells.hpp"
#include "qk/table/encoding.hpp"

namespace qkspec::scan {
namespace {

// Takes the characters for which separates_ids() is `separating`.
std::string_view take_while(std::string_view& text, bool separating) {
  const auto ends = [&](char c) { return separates_ids(c) != separating; };
  const std::string_view taken(text.begin(), std::ranges::find_if(text, ends));
  text.remove_prefix(taken.size());
  return taken;
}

std::optional<forward::Token> token_id(std::string_view word) {
  forward::Token plain = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), plain);
  if (error == std::errc() && end == word.data() + word.size()) return plain;
  const double id = parse_number(trim(word), '.').value_or(-1);
  const bool could_be_thousands = word.size() > 4 && word[word.size() - 4] == '.';
  if (!(id >= 0 && id <= UINT32_MAX) || id != std::floor(id) || could_be_thousands)
    return std::nullopt;
  return static_cast<forward::Token>(id);
}

// Tabs part cells only in a line that has nothing else between its ids; elsewhere they indent.
bool holds_empty_cell(std::string_view separators, bool at_start, bool by_tabs) {
  const auto delimiters = std::ranges::count_if(
      separators, [&](char c) { return c == ',' || c == ';' || (by_tabs && c == '\t'); });
  return delimiters > (at_start ? 0 : 1) && separators.find('[') == std::string_view::npos;
}

// Takes a cell, whose quotes may hold the delimiter.
std::string_view take_cell(std::string_view& text, char delimiter) {
  const std::size_t unquoted = text.starts_with('"') ? text.find('"', 1) : 0;
  const std::string_view cell = text.substr(0, text.find(delimiter, unquoted));
  text.remove_prefix(std::min(cell.size() + 1, text.size()));
  return cell;
}

// The first cell with a separator of thousands or a decimal comma, if all the others are such cells
// or single words.
std::string_view find_split_cell(std::string_view text, char delimiter) {
  std::string_view found;
  std::size_t cells = 0;
  while (!text.empty()) {
    std::string_view cell = take_cell(text, delimiter);
    take_while(cell, true);
    const std::string_view whole = take_while(cell, false);
    const std::string_view mark = take_while(cell, true);
    const std::string_view rest = take_while(cell, false);
    cells += whole.empty() ? 0 : 1;
    if (rest.empty()) continue;
    take_while(cell, true);
    const bool thousands = (mark == "," || mark == " ") && whole.size() <= 3 && rest.size() == 3;
    const bool decimals = mark == "," && rest.find_first_not_of('0') == std::string_view::npos;
    if (!cell.empty() || !(thousands || decimals)) return {};
    if (found.empty()) found = {whole.begin(), rest.end()};
  }
  return cells > 1 ? found : std::string_view();
}

}  // namespace

bool separates_ids(char c) {
  return c == ' ' || c == '\t' || c == ',' || c == ';' || c == '|' || c == '[' || c == ']' ||
         c == '"';
}

TokenLine parse_token_line(std::string_view text) {
  TokenLine line;
  bool after_gap = false;
  const bool by_tabs =
      trim(text).find_first_of(" ,;[") == std::string_view::npos && !text.starts_with(' ');
  while (line.tokens.size() <= kMaxLength + 1 && line.stray.empty()) {
    after_gap |= holds_empty_cell(take_while(text, true), line.tokens.empty(), by_tabs);
    const std::string_view word = take_while(text, false);
    if (word.empty()) break;
    if (const auto id = token_id(word)) {
      line.tokens.push_back(*id);
      line.has_gap = after_gap;
    } else if (is_missing(trim(word))) {
      after_gap = true;
    } else {
      line.stray = word;
    }
  }
  return line;
}

bool counts_from(forward::Token first, const forward::Sequence& tokens) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] != first + i) return false;
  }
  return true;
}

bool is_damaged_sequence(std::string_view text, const TokenLine& line) {
  if (line.tokens.size() >= 2) return true;
  const TokenLine after = parse_token_line({line.stray.end(), text.end()});
  return after.stray.empty() && after.tokens.size() >= 2 && !counts_from(0, after.tokens) &&
         !counts_from(1, after.tokens);
}

std::size_t numbers_beside_list(std::string_view text) {
  for (const char delimiter : {'\t', ';', ','}) {
    std::size_t singles = 0;
    std::size_t lists = 0;
    if (text.find(delimiter) == std::string_view::npos) continue;
    for (std::string_view rest = text; !rest.empty();) {
      std::string_view cell = take_cell(rest, delimiter);
      std::size_t words = 0;
      for (take_while(cell, true); words < 3 && !take_while(cell, false).empty();
           take_while(cell, true))
        ++words;
      singles += words == 1 ? 1 : 0;
      lists += words == 3 ? 1 : 0;
    }
    if (lists == 1 && singles > 0) return singles;
  }
  return 0;
}

std::string_view find_split_id(std::string_view text) {
  const auto has = [&](char c) { return text.find(c) != std::string_view::npos; };
  if (std::ranges::count_if(std::string_view("\t;|, \""), has) < 2) return {};
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    const std::string_view cell = has(delimiter) ? find_split_cell(text, delimiter) : "";
    if (!cell.empty()) return cell;
  }
  return {};
}

}  // namespace qkspec::scan
