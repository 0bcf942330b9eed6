// Takes the samples that a procedure needs out of a user's table.
#pragma once

#include <array>

#include "cli/statistics/procedures.hpp"

namespace qkspec::statistics {

using Values = std::vector<double>;
using Rows = std::vector<std::size_t>;

/// The column that an option names; fails if the option was not given.
const std::string& required(const std::optional<std::string>& column, const char* option);

/// The rows that have a value in all these columns of numbers and of labels: at least `least`.
Rows complete_rows(const Table& table, const Words& numbers, const Words& labels, std::size_t least,
                   stats::Infinities infinities);

Values values_in(const Table& table, const std::string& name, const Rows& rows);

struct Labels {
  Values codes;     // for each row: 0 for the first label met, 1 for the next, and so on
  Rows first_rows;  // where each label is first met
};
Labels labels_in(const Column& column, const Rows& rows);

/// The first group is the one that the table names first. With --pair, x[i] belongs with y[i].
struct Groups {
  std::array<std::string, 2> names;
  Values x{};
  Values y{};
};
Groups two_groups(const Table& table, const StatsOptions& options, stats::Infinities infinities);

}  // namespace qkspec::statistics
