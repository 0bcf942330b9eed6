#include "qk/table/cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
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

// What a column's cells say of its decimal mark.
struct Marks {
  bool point = false;  // some cell is a number only with this mark
  bool comma = false;
  bool text = false;
  bool whole = false;    // some number has no mark
  bool grouped = false;  // some number has two, and so one of thousands
  bool padded = false;   // as 1.400 is: beside 600, that looks like thousands
  std::optional<std::size_t>
      ambiguous_row{};  // the first that is a different number with each mark
};

Marks read_marks(const Column& column) {
  Marks marks;
  for (std::size_t row = 0; row < column.texts.size() && !marks.text; ++row) {
    const std::string_view cell = column.texts[row];
    if (is_missing(cell) || (marks.point && cell.find(',') == std::string::npos)) continue;
    const bool point = parse_number(cell, '.').has_value();
    const bool marked = cell.find_first_of(".,") != std::string::npos;
    const bool comma = marked ? parse_number(cell, ',').has_value() : point;
    marks.point |= point && !comma;
    marks.comma |= comma && !point;
    marks.text |= !point && !comma;
    marks.whole |= !marked;
    marks.grouped |= cell.find_first_of(".,") != cell.find_last_of(".,");
    if (!point || !comma || !marked) continue;
    marks.padded |= cell.ends_with('0');
    if (!marks.ambiguous_row) marks.ambiguous_row = row;
  }
  return marks;
}

constexpr const char* kEitherWay =
    "could be a fraction or a count of thousands, which qkspec stats settles with --decimal point or --decimal comma";

std::string problem_at(const Column& column, std::size_t row, std::span<const std::uint32_t> lines,
                       const char* problem) {
  return fmt::format("line {}: '{:.40}' {}", lines[row], column.texts[row], problem);
}

// The column's decimal mark; nothing if `cell`, its first ambiguous one, could be meant either way.
std::optional<char> settle(std::string_view cell, const Marks& own, const Marks& file,
                           char delimiter) {
  const bool has_comma = cell.find(',') != std::string::npos;
  const bool shown_by_column = own.point || own.comma;
  const Marks& shown = shown_by_column ? own : file;
  const char mark = shown.comma && !shown.point ? ',' : '.';
  const bool as_fraction = has_comma == (mark == ',');
  // Other columns may be labels, such as the head 5.1, so thousands need a sign in this one.
  if (!as_fraction && !own.whole && !own.grouped) return std::nullopt;
  if (shown_by_column) return mark;
  if (as_fraction && ((own.whole && own.padded) || (has_comma && delimiter == ',')))
    return std::nullopt;
  if (own.whole && !file.point && !file.comma) return std::nullopt;
  if (file.comma == file.point && (has_comma || delimiter == ';')) return std::nullopt;
  return mark;
}

// Whether a double cannot hold what the cell says, so that different cells may read as equal.
bool is_beyond_double(std::string_view cell, double number) {
  if (number == 0 || std::isinf(number))
    return cell.substr(0, cell.find_first_of("eE")).find_first_of("123456789") != std::string::npos;
  return std::abs(number) >= 0x1p53 && cell.find_first_not_of("-0123456789") == std::string::npos &&
         cell != fmt::format("{:.0f}", number);
}

// Why a cell, which was read as `number`, cannot be used. It is null if the cell can be.
const char* fault_of(std::string_view cell, std::optional<double> number, char mark) {
  if (!number) {
    return !parse_number(cell, mark == '.' ? ',' : '.') ? "is not a number"
           : mark == '.' ? "has a decimal comma where a point is expected"
                         : "has a decimal point where a comma is expected";
  }
  if (!is_beyond_double(cell, *number)) return nullptr;
  return std::isnormal(*number)
             ? "has more digits than a 64-bit float holds, unless you subtract a constant from the column"
             : "is past the range of a 64-bit float, unless you write it as 0 or inf, or give logarithms";
}

void read_column(Column& column, char mark, std::span<const std::uint32_t> lines) {
  column.numbers.reserve(column.texts.size());
  for (std::size_t row = 0; row < column.texts.size(); ++row) {
    const std::string_view cell = column.texts[row];
    const auto number = is_missing(cell) ? kMissing : parse_number(cell, mark);
    if (const char* fault = fault_of(cell, number, mark)) {
      column.not_numeric = problem_at(column, row, lines, fault);
      column.numbers = std::vector<double>();
      return;
    }
    column.numbers.push_back(*number);
  }
  // Beside numbers "none" is a missing one. Without any it is a name, as of a kind of positions.
  if (!std::ranges::all_of(column.numbers, [](double number) { return std::isnan(number); }))
    return;
  for (std::size_t row = 0; row < column.texts.size(); ++row) {
    if (column.texts[row] != "none") continue;
    column.not_numeric = problem_at(column, row, lines, "is not a number");
    column.numbers = std::vector<double>();
    return;
  }
}

}  // namespace

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 11> kSpellings{
      "", "nat", "na", "n/a", "nan", "-nan", "null", "none", "#n/a", "<na>", "."};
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

void read_numbers(std::span<Column> columns, std::span<const std::uint32_t> lines, char delimiter,
                  std::optional<char> decimal_mark) {
  std::vector<Marks> all;
  Marks file;
  for (const Column& column : columns) {
    const Marks& own = all.emplace_back(decimal_mark ? Marks() : read_marks(column));
    file.point |= own.point && !own.text;
    file.comma |= own.comma && !own.text;
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    Column& column = columns[i];
    const Marks& own = all[i];
    std::optional<char> mark = decimal_mark.value_or(own.comma && !own.point ? ',' : '.');
    if (own.ambiguous_row && !own.text) {
      mark = settle(column.texts[*own.ambiguous_row], own, file, delimiter);
      if (!mark) column.not_numeric = problem_at(column, *own.ambiguous_row, lines, kEitherWay);
    }
    if (mark) read_column(column, *mark, lines);
  }
}

}  // namespace qkspec
