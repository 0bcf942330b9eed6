#include "qk/table/cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>

namespace qkspec {
namespace {

// "1,234,567" without its marks; nothing if they do not stand every three digits.
std::optional<std::string> ungroup(std::string whole, char mark) {
  const std::size_t first = whole.find(mark);
  if (first == std::string::npos) return whole;
  const std::size_t sign = whole.starts_with('-') ? 1 : 0;
  if (first == sign || first > sign + 3 || whole[sign] == '0' || (whole.size() - first) % 4 != 0) {
    return std::nullopt;
  }
  for (std::size_t i = first; i < whole.size(); ++i) {
    const bool digit = std::isdigit(static_cast<unsigned char>(whole[i])) != 0;
    if ((i - first) % 4 == 0 ? whole[i] != mark : !digit) return std::nullopt;
  }
  std::erase(whole, mark);
  return whole;
}

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (text.empty() || end != text.data() + text.size()) return std::nullopt;
  if (error == std::errc::result_out_of_range)
    return std::strtod(std::string(text).c_str(), nullptr);
  return value;
}

struct MarkEvidence {
  bool point = false;
  bool comma = false;
};

MarkEvidence proven_marks(const Column& column) {
  MarkEvidence evidence;
  for (const std::string& cell : column.texts) {
    if (cell.find(',') == std::string::npos &&
        (evidence.point || cell.find('.') == std::string::npos)) {
      continue;
    }
    const bool point = parse_number(cell, '.').has_value();
    const bool comma = parse_number(cell, ',').has_value();
    evidence.point |= point && !comma;
    evidence.comma |= comma && !point;
  }
  return evidence;
}

void read_column(Column& column, MarkEvidence evidence, std::span<const std::size_t> lines) {
  const char mark = evidence.comma && !evidence.point ? ',' : '.';
  for (std::size_t row = 0; row < column.texts.size(); ++row) {
    const std::string& cell = column.texts[row];
    const auto number = is_missing(cell) ? kMissing : parse_number(cell, mark);
    const bool readable_with_comma = cell.find(',') != std::string::npos && parse_number(cell, ',');
    const char* problem = nullptr;
    if (!number) {
      problem = readable_with_comma ? "has a decimal comma where other cells have a point"
                                    : "is not a number";
    } else if (readable_with_comma && evidence.comma == evidence.point) {
      problem = "could have a decimal comma or a thousands separator";
    }
    if (problem != nullptr) {
      column.not_numeric = fmt::format("line {}: '{:.40}' {}", lines[row], cell, problem);
      column.numbers.clear();
      return;
    }
    column.numbers.push_back(*number);
  }
}

}  // namespace

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 10> kSpellings{"",     "na",   "n/a",  "nan",  "-nan",
                                                        "null", "none", "#n/a", "<na>", "."};
  return std::any_of(kSpellings.begin(), kSpellings.end(), [&](std::string_view spelling) {
    return std::equal(cell.begin(), cell.end(), spelling.begin(), spelling.end(),
                      [](unsigned char a, char b) { return std::tolower(a) == b; });
  });
}

std::optional<double> parse_number(std::string_view cell, char decimal_mark) {
  if (decimal_mark == '.') {
    if (const auto plain = parse_plain(cell)) return plain;
  }
  std::string text(cell);
  if (text.starts_with("\u2212")) text.replace(0, 3, "-");  // the typographic minus
  if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
  const char grouping = decimal_mark == '.' ? ',' : '.';
  for (const std::string_view space : {" ", "\u00A0", "\u202F"}) {  // these group thousands too
    for (std::size_t at = 0; (at = text.find(space)) != std::string::npos;)
      text.replace(at, space.size(), 1, grouping);
  }
  const std::size_t mark = std::min(text.find(decimal_mark), text.size());
  const auto whole = ungroup(text.substr(0, mark), grouping);
  if (!whole) return std::nullopt;
  return parse_plain(mark == text.size() ? *whole : *whole + '.' + text.substr(mark + 1));
}

void read_numbers(std::span<Column> columns, std::span<const std::size_t> lines) {
  std::vector<MarkEvidence> own;
  MarkEvidence file;
  for (const Column& column : columns) {
    own.push_back(proven_marks(column));
    file.point |= own.back().point;
    file.comma |= own.back().comma;
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    read_column(columns[i], own[i].point || own[i].comma ? own[i] : file, lines);
  }
}

}  // namespace qkspec
