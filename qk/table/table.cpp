#include "qk/table/table.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "qk/support/error.hpp"
#include "qk/table/encoding.hpp"

namespace qkspec {
namespace {

bool alike(std::string_view a, std::string_view b) {
  const auto fold = [](unsigned char c) { return c == ' ' || c == '-' ? '_' : std::tolower(c); };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [&](char x, char y) { return fold(x) == fold(y); });
}

// Keeps a cell in both of a column's forms, where it has both.
void push(Column& column, const Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) {
    for (std::size_t i = column.texts.size(); i < column.numbers.size(); ++i) {
      column.texts.push_back(format_number(column.numbers[i]));
    }
    column.numbers.clear();
    column.texts.push_back(*text);
    if (column.not_numeric.empty()) column.not_numeric = fmt::format("'{}' is not a number", *text);
    return;
  }
  const double number = std::get<double>(cell);
  if (!column.texts.empty()) column.texts.push_back(format_number(number));
  if (column.not_numeric.empty()) column.numbers.push_back(number);
}

}  // namespace

std::string format_number(double value) {
  return std::isnan(value) ? "" : fmt::format("{}", value);
}

double at_float_precision(double value) {
  const std::string text = fmt::format("{}", static_cast<float>(value));
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

std::string Column::text(std::size_t row) const {
  return texts.empty() ? format_number(numbers.at(row)) : std::string(texts[row]);
}

bool Column::lacks_label(std::size_t row) const {
  constexpr std::array<std::string_view, 12> kSpellings{
      "NaT", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "-nan", "NULL", "null", "."};
  const std::string label = text(row);
  return label.empty() || (std::ranges::count(kSpellings, label) > 0 &&
                           !std::ranges::binary_search(literal_rows, row));
}

const Column* Table::find(std::string_view name) const {
  const std::string wanted = composed(std::string(name));
  const bool accented = std::ranges::any_of(name, [](unsigned char c) { return c > 127; });
  const auto loosely = [&](const std::string& other) {
    return accented ? alike(composed(other), wanted) : alike(other, wanted);
  };
  for (const bool exact : {true, false}) {
    const Column* found = nullptr;
    for (const Column& column : columns_) {
      if (exact ? column.name != name : !loosely(column.name)) continue;
      if (found != nullptr) fail("{}: two columns are named '{}'; rename one", source, name);
      found = &column;
    }
    if (found != nullptr) return found;
  }
  return nullptr;
}

const Column& Table::column(std::string_view name) const {
  if (const Column* found = find(name)) return *found;
  constexpr std::size_t kListed = 12;
  std::string names;
  for (std::size_t i = 0; i < std::min(columns_.size(), kListed); ++i) {
    names += fmt::format("{}'{:.40}'", i == 0 ? "" : ", ", columns_[i].name);
  }
  fail("{}: has no column '{}'; add it, or use one of {}{}", source, name, names,
       columns_.size() > kListed ? ", …" : "");
}

const std::vector<double>& Table::numbers(std::string_view name) const {
  const Column& found = column(name);
  if (!found.not_numeric.empty()) {
    fail("{}: column '{}': {}; correct the cell or leave it empty", source, name,
         found.not_numeric);
  }
  return found.numbers;
}

std::string Table::text(std::string_view name, std::size_t row) const {
  return column(name).text(row);
}

Table Table::select(std::span<const std::size_t> indices) const {
  Table result(source);
  for (const Column& column : columns_) {
    Column part{column.name, {}, {}, column.not_numeric};
    for (const std::size_t index : indices) {
      if (std::ranges::binary_search(column.literal_rows, index))
        part.literal_rows.push_back(part.size());
      if (!column.numbers.empty()) part.numbers.push_back(column.numbers.at(index));
      if (!column.texts.empty()) part.texts.push_back(column.texts[index]);
    }
    result.columns_.push_back(std::move(part));
  }
  return result;
}

void Table::add(Column column) {
  if (!columns_.empty() && column.size() != rows()) {
    fail("{}: column '{}' has {} rows where the others have {}; the table is damaged", source,
         column.name, column.size(), rows());
  }
  columns_.push_back(std::move(column));
}

void Table::replace(Column column) {
  const Column* old = find(column.name);
  if (old == nullptr) return add(std::move(column));
  if (column.size() != rows()) fail("Table::set: '{}' must have {} rows", column.name, rows());
  columns_[static_cast<std::size_t>(old - columns_.data())] = std::move(column);
}

void Table::set(std::string name, std::vector<double> numbers) {
  replace({std::move(name), std::move(numbers), {}, ""});
}

void Table::set(std::string name, const std::vector<std::string>& texts) {
  replace({std::move(name), {}, texts, "it holds text"});
}

void Table::append(const Row& row) {
  const std::size_t before = rows();
  std::size_t at = 0;
  for (const auto& [name, cell] : row) {
    if (at >= columns_.size() || columns_[at].name != name) {
      at = 0;
      while (at < columns_.size() && columns_[at].name != name) ++at;
    }
    if (at == columns_.size()) {
      columns_.push_back({name, std::vector<double>(before, kMissing), {}, ""});
    }
    push(columns_[at++], cell);
  }
  for (Column& column : columns_) {
    if (column.size() == before) push(column, kMissing);
  }
}

void Table::append(const Table& other) {
  for (std::size_t i = 0; i < other.rows(); ++i) {
    Row row;
    for (const Column& column : other.columns_) {
      row.emplace_back(column.name,
                       column.not_numeric.empty() ? Cell(column.numbers[i]) : Cell(column.text(i)));
    }
    append(row);
  }
}

}  // namespace qkspec
