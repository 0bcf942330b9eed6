#include "cli/statistics/samples.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "qk/support/contains.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/encoding.hpp"

namespace qkspec::statistics {
namespace {

using std::size_t;

// With the row of each, since two labels may look the same.
[[noreturn]] void refuse_groups(const Table& table, const Column& group, const Rows& first_rows) {
  constexpr size_t kListed = 5;
  std::string list;
  for (size_t i = 0; i < std::min(first_rows.size(), kListed); ++i) {
    list += fmt::format("{}'{:.40}' from data row {}", i == 0 ? "" : ", ",
                        group.text(first_rows[i]), first_rows[i] + 1);
  }
  fail("{}: column '{}' has {} group{}: {}{}; keep exactly two", table.source, group.name,
       first_rows.size(), first_rows.size() == 1 ? "" : "s", list,
       first_rows.size() > kListed ? ", …" : "");
}

// Keeps the rows whose label in `pair` is in both groups, in the order in which the pairs are met.
void match_pairs(const Table& table, const std::string& pair, const Words& names,
                 std::array<Rows, 2>& groups) {
  constexpr size_t kAbsent = SIZE_MAX;
  const Column& column = table.column(pair);
  Rows both = groups[0];
  both.insert(both.end(), groups[1].begin(), groups[1].end());
  const Labels labels = labels_in(column, both);
  std::vector<std::array<size_t, 2>> partners(labels.first_rows.size(), {kAbsent, kAbsent});
  for (size_t i = 0; i < both.size(); ++i) {
    const size_t side = i < groups[0].size() ? 0 : 1;
    size_t& row = partners[static_cast<size_t>(labels.codes[i])][side];
    if (row != kAbsent) {
      fail(
          "{}: column '{}' is '{:.40}' twice in the group '{:.40}', in data rows {} and {}; "
          "keep one row of each group for each pair",
          table.source, pair, column.text(row), names[side], row + 1, both[i] + 1);
    }
    row = both[i];
  }
  groups = {};
  size_t first_alone = kAbsent;
  for (const auto& [first, second] : partners) {
    if (first == kAbsent || second == kAbsent) {
      first_alone = std::min({first_alone, first, second});
    } else {
      groups[0].push_back(first);
      groups[1].push_back(second);
    }
  }
  if (groups[0].empty()) {
    fail("{}: no value of column '{}' is in both groups; give --pair the column that they share",
         table.source, pair);
  }
  if (first_alone != kAbsent) {
    warn(fmt::format(
        "{}: left out {} of {} rows for having no partner in the other group; the first has {} '{:.40}'",
        table.source, both.size() - 2 * groups[0].size(), both.size(), pair,
        column.text(first_alone)));
  }
}

}  // namespace

const std::string& required(const std::optional<std::string>& column, const char* option) {
  if (!column) fail("--{} is required; add it, or see --help", option);
  return *column;
}

Rows complete_rows(const Table& table, const Words& numbers, const Words& labels, size_t least,
                   stats::Infinities infinities) {
  if (table.rows() == 0) fail("{}: has a header but no data; add some rows", table.source);
  const auto require_some = [&](const std::string& name, size_t missing) {
    if (missing == table.rows())
      fail("{}: column '{}' is empty; fill it in, or name another", table.source, name);
  };
  Rows rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  for (const std::string& name : numbers) {
    const Values& values = table.numbers(name);
    const auto infinite = std::ranges::find_if(values, [](double x) { return std::isinf(x); });
    if (infinities == stats::Infinities::Refused && infinite != values.end()) {
      fail(
          "{}: column '{}' is infinite in data row {}, and so has no mean; use a test of ranks: mann-whitney or spearman",
          table.source, name, infinite - values.begin() + 1);
    }
    require_some(name, std::erase_if(rows, [&](size_t row) { return std::isnan(values[row]); }));
  }
  for (const std::string& name : labels) {
    const Column& column = table.column(name);
    require_some(name, std::erase_if(rows, [&](size_t row) { return column.lacks_label(row); }));
  }
  if (rows.size() < least)
    fail("{}: has {} complete rows; this needs at least {}", table.source, rows.size(), least);
  if (rows.size() < table.rows())
    warn(fmt::format("{}: left out {} of {} rows for missing values", table.source,
                     table.rows() - rows.size(), table.rows()));
  return rows;
}

Values values_in(const Table& table, const std::string& name, const Rows& rows) {
  const Values& all = table.numbers(name);
  Values values;
  values.reserve(rows.size());
  for (const size_t row : rows) values.push_back(all[row]);
  return values;
}

Labels labels_in(const Column& column, const Rows& rows) {
  // An open hash table of codes: a map with a node for each of millions of labels would not fit.
  constexpr std::uint32_t kFree = UINT32_MAX;
  std::vector<std::uint32_t> slots(2 * rows.size() + 1, kFree);
  Labels labels;
  labels.codes.reserve(rows.size());
  for (const size_t row : rows) {
    const std::string label = composed(column.text(row));
    size_t at = std::hash<std::string>()(label) % slots.size();
    while (slots[at] != kFree && composed(column.text(labels.first_rows[slots[at]])) != label)
      at = (at + 1) % slots.size();
    if (slots[at] == kFree) {
      slots[at] = static_cast<std::uint32_t>(labels.first_rows.size());
      labels.first_rows.push_back(row);
    }
    labels.codes.push_back(slots[at]);
  }
  return labels;
}

Groups two_groups(const Table& table, const StatsOptions& options, stats::Infinities infinities) {
  const std::string& value = required(options.value, "value");
  Words label_columns{required(options.group, "group")};
  if (options.pair) label_columns.push_back(*options.pair);
  const Rows rows = complete_rows(table, {value}, label_columns, 2, infinities);
  const Column& group = table.column(*options.group);
  const auto [codes, first_rows] = labels_in(group, rows);
  if (first_rows.size() != 2) refuse_groups(table, group, first_rows);
  Words names{composed(group.text(first_rows[0])), composed(group.text(first_rows[1]))};
  std::array<Rows, 2> groups;
  for (size_t i = 0; i < rows.size(); ++i) groups[static_cast<size_t>(codes[i])].push_back(rows[i]);
  // The first group in the table is first even if its first rows were left out.
  size_t first = 0;
  while (!contains(names, composed(group.text(first)))) ++first;
  if (composed(group.text(first)) == names[1]) {
    std::swap(groups[0], groups[1]);
    std::swap(names[0], names[1]);
  }
  if (options.pair) match_pairs(table, *options.pair, names, groups);
  return {
      {names[0], names[1]}, values_in(table, value, groups[0]), values_in(table, value, groups[1])};
}

}  // namespace qkspec::statistics
