// A table of named columns of numbers or text. Measurements are written as tables, and claims are
// judged from them.
#pragma once

#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "qk/table/texts.hpp"

namespace qkspec {

/// A missing number.
inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

/// A file with more cells than this is refused.
inline constexpr std::size_t kMaxCells = 10'000'000;

using Cell = std::variant<double, std::string>;
using Row = std::vector<std::pair<std::string, Cell>>;

/// A column read from CSV has its texts, and its numbers too if every cell is one or is missing.
struct Column {
  std::string name;
  std::vector<double> numbers;
  Texts texts;
  std::string not_numeric;  // why there are no numbers, if there are none
  /// The rows that only look missing: a quoted "NA" is a name, such as Namibia's code.
  std::vector<std::size_t> literal_rows{};

  [[nodiscard]] std::size_t size() const { return std::max(numbers.size(), texts.size()); }
  [[nodiscard]] std::string text(std::size_t row) const;
  /// Whether the cell, read as a name, is empty or spells a missing value as R and pandas do.
  [[nodiscard]] bool lacks_label(std::size_t row) const;
};

/// Columns are found by exact name, else ignoring case, with spaces and hyphens as underscores.
class Table {
 public:
  Table() = default;
  explicit Table(std::string name) : source(std::move(name)) {}

  /// The file that errors name.
  std::string source;

  [[nodiscard]] std::size_t rows() const { return columns_.empty() ? 0 : columns_[0].size(); }
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }
  [[nodiscard]] const Column& column(std::string_view name) const;
  [[nodiscard]] const std::vector<double>& numbers(std::string_view name) const;
  [[nodiscard]] std::string text(std::string_view name, std::size_t row) const;
  /// The given rows, in the given order.
  [[nodiscard]] Table select(std::span<const std::size_t> indices) const;

  void add(Column column);
  /// Adds a column, or replaces the one of that name.
  void set(std::string name, std::vector<double> numbers);
  void set(std::string name, const std::vector<std::string>& texts);
  /// Adds a row. New columns are added, and cells that a row lacks are missing.
  void append(const Row& row);
  void append(const Table& other);

 private:
  [[nodiscard]] const Column* find(std::string_view name) const;
  void replace(Column column);
  std::vector<Column> columns_;
};

/// The shortest text that reads back as exactly `value`; empty if it is missing.
std::string format_number(double value);

/// Rounds to the fewest digits that give the same float32, so that a table shows 0.1 and not
/// 0.10000000149011612 for a value that was measured in single precision.
double at_float_precision(double value);

}  // namespace qkspec
