#include "qk/table/csv.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "qk/support/error.hpp"
#include "qk/table/cells.hpp"
#include "qk/table/encoding.hpp"
#include "qk/table/parquet.hpp"

namespace qkspec {
namespace {

using std::size_t;

constexpr size_t kMaxBytes = size_t{1} << 28;
constexpr size_t kMaxColumns = 10'000;
constexpr size_t kSampleRecords = 60;
constexpr size_t kSampleBytes = size_t{1} << 22;
constexpr std::string_view kDelimiters = "\t;,|";

bool could_be_formula(std::string_view text) {
  const size_t first = text.find_first_not_of('\'');
  return first != std::string::npos &&
         std::string_view("=+-@\t\r").find(text[first]) != std::string::npos;
}

struct Record {
  std::vector<std::string> cells;
  std::vector<bool> quoted;
  std::uint32_t line = 0;
  size_t after_blanks = 0;  // the empty records just before it
  bool unclosed_quote = false;

  [[nodiscard]] size_t filled() const {
    return cells.size() - static_cast<size_t>(std::count(cells.begin(), cells.end(), ""));
  }
  [[nodiscard]] size_t extent() const {
    size_t count = cells.size();
    while (count > 0 && cells[count - 1].empty()) --count;
    return count;
  }
  [[nodiscard]] bool is_comment() const {
    return cells[0].starts_with("# ") && (!quoted[0] || filled() == 1);
  }
};

class Splitter {
 public:
  Splitter(std::string_view text, char delimiter) : rest_(text), ends_{delimiter, '\r', '\n'} {}

  // The next record that has something in it; false at the end of the text.
  bool next(Record& record) {
    for (record.after_blanks = 0; !rest_.empty(); ++record.after_blanks) {
      record.cells.clear();
      record.quoted.clear();
      record.line = line_;
      do {
        record.cells.push_back(cell(record));
      } while (record.cells.size() <= kMaxColumns && skip(ends_[0]));
      skip('\r');
      skip('\n');
      ++line_;
      if (record.filled() > 0) return true;
    }
    return false;
  }

  // Whether more than `most` records are left that hold data; found without building them.
  [[nodiscard]] bool has_more_than(size_t most) const {
    if (rest_.size() <= most) return false;
    size_t records = 0;
    bool quoted = false;
    char first = 0;  // of the record's characters from '#' up, but for the delimiter
    for (const char c : rest_) {
      quoted ^= c == '"';
      if (!quoted && (c == '\n' || c == '\r')) {
        first = 0;
      } else if (first == 0 && c >= '#' && c != ends_[0]) {
        first = c;
        if (c != '#' && ++records > most) return true;
      }
    }
    return false;
  }

 private:
  bool skip(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string cell(Record& record) {
    while (skip(' ')) {
    }
    std::string text;
    record.quoted.push_back(rest_.starts_with('"'));
    for (bool quoted = skip('"'); quoted;) {
      text += take(rest_.find('"'));
      record.unclosed_quote |= !skip('"');
      quoted = skip('"');
      if (quoted) text += '"';
    }
    line_ += static_cast<std::uint32_t>(std::count(text.begin(), text.end(), '\n'));
    text += take(rest_.find_first_of(ends_));
    const std::string_view bare = trim(text);
    const bool escaped = bare.starts_with('\'') && could_be_formula(bare);
    return std::string(bare.substr(escaped ? 1 : 0));
  }

  std::string_view rest_;
  std::string ends_;
  std::uint32_t line_ = 1;
};

struct Layout {
  char delimiter = ',';
  size_t header_line = 0;
  size_t score = 0;
};

bool is_number(const std::string& cell) {
  return !is_missing(cell) && (parse_number(cell, '.') || parse_number(cell, ','));
}

// As an unquoted 1,200 or 4,08 does between commas, which gives a row one cell too many.
bool may_split_number(const Record& record, char delimiter) {
  const auto digits = [](const std::string& cell) {
    return !cell.empty() && cell.find_first_not_of("-0123456789") == std::string::npos;
  };
  return delimiter == ',' &&
         std::adjacent_find(record.cells.begin() + 1, record.cells.end(), [&](auto& a, auto& b) {
           return digits(a) && digits(b);
         }) != record.cells.end();
}

// Whether `above` has a name for each number of `row`, which is then data with an unnamed note.
bool names_the_numbers(const Record& above, const Record& row) {
  if (above.cells.size() != row.cells.size() || std::ranges::any_of(above.cells, is_number))
    return false;
  size_t numbers = 0;
  for (size_t i = 0; i < row.cells.size(); ++i) {
    if (!is_number(row.cells[i])) continue;
    if (above.cells[i].empty()) return false;
    ++numbers;
  }
  return numbers > 0 && above.filled() > 1;
}

// The header is the first record about as full as the rows below it; titles are emptier. A
// delimiter scores by how many of those rows then have the header's width.
Layout try_delimiter(std::string_view text, char delimiter) {
  std::vector<Record> sample;
  Splitter splitter(text, delimiter);
  for (Record record; sample.size() < kSampleRecords && splitter.next(record);) {
    if (!record.is_comment() && !record.cells[0].starts_with("sep=")) sample.push_back(record);
  }
  if (sample.empty()) return {};
  std::map<size_t, size_t> votes;
  for (size_t i = sample.size() / 2; i < sample.size(); ++i) ++votes[sample[i].extent()];
  const size_t extent = std::max_element(votes.begin(), votes.end(), [](auto& a, auto& b) {
                          return a.second < b.second;
                        })->first;
  auto header = std::find_if(sample.begin(), sample.end(), [&](const Record& record) {
    const bool rows_are_named = record.cells.size() + 1 == extent && record.filled() > 1;  // by R
    return record.extent() >= extent || rows_are_named;
  });
  const auto named = std::find_if(std::reverse_iterator(header), sample.rend(),
                                  [&](auto& above) { return names_the_numbers(above, *header); });
  if (named != sample.rend()) header = named.base() - 1;
  const bool has_names = std::any_of(header->cells.begin(), header->cells.end(), [](auto& cell) {
    return !is_missing(cell) && !is_number(cell);
  });
  const auto alike = std::count_if(header, sample.end(), [&](const Record& record) {
    return record.cells.size() > 1 && record.extent() <= header->cells.size() + 1;
  });
  return {delimiter, header->line, has_names ? static_cast<size_t>(alike) : 0};
}

Layout find_layout(std::string_view text) {
  text = text.substr(0, kSampleBytes);
  // One column: no delimiter splits it, so a comma can only be a decimal mark.
  Layout best = try_delimiter(text, '\0');
  best.score = 0;
  for (const char delimiter : kDelimiters) {
    const Layout layout = try_delimiter(text, delimiter);
    if (layout.score > best.score) best = layout;
  }
  if (best.score == 0) best.delimiter = ';';
  return best;
}

[[noreturn]] void refuse_cells(const std::string& source) {
  fail("{}: has more than the limit of {} cells; keep only the columns you need", source,
       kMaxCells);
}

std::string quote(std::string text, bool is_text, bool always = false) {
  if (is_text && could_be_formula(text)) text.insert(0, "'");
  if (!always && text.find_first_of(",;|\t\"\r\n") == std::string::npos && !text.starts_with('#'))
    return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

bool is_blank(const Column& column) {
  for (size_t row = 0; row < column.size(); ++row) {
    if (!column.texts[row].empty()) return false;
  }
  return true;
}

// A comment with a number in a cell, or a cell for each column, may be a row that was struck out,
// or one with a label such as "# of heads".
void require_no_row(const Record& comment, const Record& header, size_t columns,
                    const std::string& source) {
  const auto is_number = [](std::string_view cell) {
    return parse_number(trim(cell), '.').has_value();
  };
  const bool has_numbers = columns == 1 ? is_number(std::string_view(comment.cells[0]).substr(1))
                                        : std::ranges::any_of(comment.cells, is_number);
  if (comment.extent() <= columns &&
      (has_numbers || (comment.filled() > 1 && comment.cells.size() >= header.extent())))
    fail(
        "{}: line {}: starts with '# ' as a comment does, but has the cells of a row; "
        "delete the line, or if it is data put its first cell in quotes",
        source, comment.line);
}

void add_cells(std::vector<Column>& columns, Record& record) {
  record.cells.resize(columns.size());
  record.quoted.resize(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    if (record.quoted[i] && !record.cells[i].empty() && is_missing(record.cells[i]))
      columns[i].literal_rows.push_back(columns[i].texts.size());
    columns[i].texts.push_back(record.cells[i]);
  }
}

}  // namespace

Table parse_csv(std::string_view bytes, const std::string& source, const CsvOptions& options) {
  const std::string_view text = utf8_text(bytes, source);
  const Layout layout = find_layout(text);
  Splitter splitter(text, layout.delimiter);
  Record header;
  while (splitter.next(header) && header.line < layout.header_line) {
  }
  if (layout.header_line == 0) fail("{}: is empty; it needs a header row and data", source);
  if (header.cells.size() > kMaxColumns) {
    fail("{}: has more than the limit of {} columns; remove some", source, kMaxColumns);
  }
  if (splitter.has_more_than(kMaxCells / header.cells.size())) refuse_cells(source);

  std::vector<Column> columns;
  for (const std::string& name : header.cells) columns.push_back({name, {}, {}, ""});
  std::vector<std::uint32_t> lines;
  for (Record record; splitter.next(record);) {
    if (record.unclosed_quote) {
      fail(
          "{}: line {}: a quote is never closed; close it, or copy the file again if it is cut off",
          source, record.line);
    }
    if (record.is_comment()) require_no_row(record, header, columns.size(), source);
    if (record.is_comment() || record.cells == header.cells) continue;
    // With one column, an empty line before a value is how a missing value is written.
    while (columns.size() == 1 && lines.size() < kMaxCells && record.after_blanks-- > 0) {
      columns[0].texts.push_back("");
      lines.push_back(record.line);
    }
    // R's write.table gives row names no heading.
    if (lines.empty() && record.extent() == columns.size() + 1 &&
        ((record.cells[0] == "1" && !may_split_number(record, layout.delimiter)) ||
         (record.quoted[0] && header.quoted[0]) ||
         (layout.delimiter == '\t' && !is_number(record.cells[0])))) {
      columns.insert(columns.begin(), Column{});
    }
    const size_t row_names = columns.size() - header.cells.size();
    if (record.extent() > columns.size() || record.cells.size() < header.extent() + row_names) {
      fail(
          "{}: line {}: has {} cells where the header has {}, and starts with '{:.40}'; "
          "mend the line, or copy the file again if it is cut off",
          source, record.line, record.cells.size(), header.extent(), record.cells[0]);
    }
    if ((lines.size() + 1) * columns.size() > kMaxCells) refuse_cells(source);
    add_cells(columns, record);
    lines.push_back(record.line);
  }
  std::erase_if(columns, [&](const Column& column) {
    return column.name.empty() && (!options.keep_unnamed || is_blank(column));
  });
  read_numbers(columns, lines, columns.size() > 1 ? layout.delimiter : '\n', options.decimal_mark);
  Table table(source);
  for (Column& column : columns) table.add(std::move(column));
  return table;
}

Table read_csv(const Path& path) { return parse_csv(read_file(path, kMaxBytes), path.string()); }

Table parse_table(std::string_view bytes, const std::string& source, const CsvOptions& options) {
  const bool parquet = bytes.starts_with("PAR1") && bytes.find('\0') != std::string::npos;
  return parquet ? parse_parquet(bytes, source) : parse_csv(bytes, source, options);
}

std::string to_csv(const Table& table) {
  std::string out;
  for (const Column& column : table.columns()) out += quote(column.name, true) + ',';
  if (!out.empty()) out.back() = '\n';
  for (size_t row = 0; row < table.rows(); ++row) {
    for (const Column& column : table.columns()) {
      out += quote(column.text(row), !column.not_numeric.empty(),
                   std::ranges::binary_search(column.literal_rows, row));
      out += ',';
    }
    out.back() = '\n';
  }
  return out;
}

}  // namespace qkspec
