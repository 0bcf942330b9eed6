#include "qk/scan/summary.hpp"

#include <algorithm>
#include <cmath>

#include "qk/schema/columns.hpp"
#include "qk/support/error.hpp"

namespace qkspec::scan {
namespace {

using std::size_t;

constexpr size_t kShown = 5;

std::vector<size_t> top_rows(const Table& table, const std::string& column) {
  std::vector<size_t> rows = schema::ranked_by(table.numbers(column));
  rows.resize(std::min(kShown, rows.size()));
  return rows;
}

std::string largest_effects(const Table& one) {
  std::string out;
  for (const std::string effect : column::kEffects) {
    if (!one.has(effect)) continue;
    size_t width = 7;
    for (const size_t row : top_rows(one, effect))
      width = std::max(width, schema::head_name(one, row).size() + 1);
    out += fmt::format("\n  {:<{}}{:>10}  standard error  baseline  sequences\n", "head", width,
                       effect);
    for (const size_t row : top_rows(one, effect)) {
      const double error = one.has(column::standard_error(effect))
                               ? one.numbers(column::standard_error(effect))[row]
                               : kMissing;
      out += fmt::format("  {:<{}}{:>+10.4f}  {:>14}  {:>8.4f}  {:>9}\n",
                         schema::head_name(one, row), width, one.numbers(effect)[row],
                         std::isnan(error) ? "" : fmt::format("{:.4f}", error),
                         one.numbers(schema::baseline_column(one, effect))[row],
                         one.numbers(schema::sequences_column(one, effect))[row]);
    }
  }
  return out;
}

}  // namespace

std::string summarise_effects(const Table& table) {
  const auto name = [&](size_t row) {
    return schema::stack_name(table, row) + " at " + table.text("revision", row);
  };
  std::string out;
  std::vector<size_t> rows;
  for (size_t row = 0; row < table.rows(); ++row) {
    rows.push_back(row);
    if (row + 1 < table.rows() && name(row + 1) == name(row)) continue;
    out +=
        '\n' + printable(name(row)) + '\n' + largest_effects(table.select(std::exchange(rows, {})));
  }
  return out;
}

}  // namespace qkspec::scan
