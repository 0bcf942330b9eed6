#include <algorithm>
#include <cmath>
#include <set>

#include "cli/commands.hpp"
#include "cli/statistics/procedures.hpp"
#include "qk/support/lower_case.hpp"
#include "qk/table/cells.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/encoding.hpp"

namespace qkspec::cli {
namespace {

using statistics::Procedure;

enum class DecimalMark { Point, Comma };
constexpr Names<DecimalMark, 2> kDecimalMarks{"decimal mark", {"point", "comma"}};

struct StatsFormats {
  std::optional<DecimalMark> decimal{};
  bool json = false;
};

Settings settings_of(StatsFormats& o) {
  return {
      {"decimal", "MARK", "{}: the file's decimal mark, if a cell such as 1.400 could mean either",
       field::choice(o.decimal, kDecimalMarks)},
      {"json", "", "print the result as a JSON object", field::on_switch(o.json)}};
}

bool names_a_summary(const std::string& cell) {
  constexpr std::string_view kNames =
      "|total|totals|subtotal|sum|all|overall|mean|average|avg|median|sd|std|stdev|count|";
  const std::string label = lower_case(cell.substr(0, cell.find_first_of(":(.")));
  const std::string_view word = trim(label);
  return kNames.find(fmt::format("|{}|", word)) != std::string_view::npos ||
         word.starts_with("total ") || word.ends_with(" total");
}

// A label that several rows have is the name of a group.
bool is_lone_label(const Column& column, std::size_t row) {
  for (std::size_t other = 0; other < column.size(); ++other) {
    if (other != row && column.texts[other] == column.texts[row]) return false;
  }
  return true;
}

// Whether the labels that name no summary are numbers, or all differ, as the names of rows do.
bool names_rows(const Column& column) {
  std::set<std::string_view> seen;
  bool numbers = true;
  bool distinct = true;
  for (std::size_t row = 0; row < column.size() && (numbers || distinct); ++row) {
    const std::string_view cell = column.texts[row];
    if (names_a_summary(std::string(cell))) continue;
    numbers = numbers && parse_number(cell, '.');
    distinct = seen.insert(cell).second && distinct;
  }
  return !seen.empty() && (numbers || distinct);
}

// Whether the value outweighs each of four or more others among the first `count`, and is their
// sum: exactly if all are whole numbers, and otherwise to three digits.
bool is_sum_of_rest(const std::vector<double>& values, std::size_t row, std::size_t count) {
  double sum = 0;
  std::size_t terms = 0;
  bool whole = true;
  for (std::size_t other = 0; other < count; ++other) {
    if (other == row || values[other] == 0 || std::isnan(values[other])) continue;
    if (std::abs(values[other]) >= std::abs(values[row])) return false;
    sum += values[other];
    whole = whole && values[other] == std::round(values[other]);
    ++terms;
  }
  return terms >= 4 && std::abs(sum - values[row]) <= (whole ? 0 : 1e-3 * std::abs(sum));
}

// A spreadsheet's row of totals looks like any other. Its means and counts come first or last, and
// the totals and means of its groups may come anywhere.
void require_no_named_summary(const Table& table, const statistics::StatsOptions& options,
                              bool of_tests) {
  constexpr std::size_t kLastRows = 8;
  for (const Column& column : table.columns()) {
    if (column.not_numeric.empty()) continue;
    const bool groups = options.group && &table.column(*options.group) == &column;
    // A test may well be called "mean" or "total score".
    const bool of_rows = !groups && !of_tests && names_rows(column);
    for (std::size_t row = 0; row < table.rows(); ++row) {
      const std::string cell(column.texts[row]);
      if (!names_a_summary(cell)) continue;
      const std::string label = lower_case(cell);
      const bool total = label.ends_with("total");
      const bool at_an_end = row == 0 || row + kLastRows >= table.rows();
      const bool likely = total || (!of_tests && (at_an_end || label.starts_with("total")));
      const bool out_of_place = of_rows && cell != "all";  // which may be a setting among numbers
      if ((total && !groups) || (likely && is_lone_label(column, row)) ||
          (out_of_place && !is_lone_label(column, row)))
        fail(
            "{}: data row {} is named '{:.40}', and seems to sum up the others; "
            "remove all such rows, or if it is data rename it",
            table.source, row + 1, cell);
    }
  }
}

void require_no_sum(const Table& table, const statistics::StatsOptions& options) {
  constexpr std::size_t kLastRows = 3;
  Words used;
  for (const auto& name : {options.value, options.x, options.y}) {
    if (name) used.push_back(*name);
  }
  for (std::size_t row = 0; row < table.rows() && !used.empty(); ++row) {
    if (row > 0 && row + kLastRows < table.rows()) continue;
    if (std::ranges::all_of(used, [&](const std::string& name) {
          return is_sum_of_rest(table.numbers(name), row, row == 0 ? table.rows() : row);
        }))
      fail(
          "{}: data row {} is the sum of the others in column '{}'; "
          "remove it, or if it is data make it the second row",
          table.source, row + 1, used[0]);
  }
}

int run_stats(const Arguments& arguments) {
  const Procedure procedure = statistics::kProcedures.parse(arguments.operands[0]);
  for (const Option& option : listed<statistics::StatsOptions>()) {
    if (arguments.has(option.name) && !uses(procedure, option.name))
      fail("--{} does not apply to {}; remove it", option.name, arguments.operands[0]);
  }
  const auto options = parsed<statistics::StatsOptions>(arguments);
  const auto [decimal, json] = parsed<StatsFormats>(arguments);
  CsvOptions reading{.keep_unnamed = true};
  if (decimal) reading.decimal_mark = decimal == DecimalMark::Point ? '.' : ',';
  const std::string& file = arguments.operands[1];
  Table table = parse_table(read_file(file), file == "-" ? "standard input" : file, reading);
  require_no_named_summary(table, options, procedure == Procedure::Adjust);
  require_no_sum(table, options);
  if (json) {
    print(result_json(procedure, std::move(table), options) + '\n');
  } else {
    print_result(procedure, std::move(table), options);
  }
  return 0;
}

}  // namespace

Command stats_command() {
  return {"qkspec stats",
          R"(Run a test, a correlation, a bootstrap or a p-value correction on a table.

FILE is CSV or Parquet, or - for standard input. The procedures are:
  mann-whitney  whether one group's values rank higher; with --pair, Wilcoxon's signed ranks
  permutation   whether two groups' means differ; with --pair, by flipping signs
  spearman      the correlation of two columns' ranks
  pearson       the correlation of two columns' values
  bootstrap     a 95% confidence interval of a column's mean
  adjust        p-values, corrected for the number of tests)",
          "mann-whitney|permutation|spearman|pearson|bootstrap|adjust FILE",
          2,
          2,
          listed<statistics::StatsOptions>(listed<StatsFormats>()),
          {"mann-whitney runs.csv --value step --group arm --alternative greater",
           "permutation runs.csv --value step --group arm --pair seed",
           "spearman heads.csv --x D_head --y prev --control dir_frac",
           "bootstrap heads.csv --value D_head --cluster layer",
           "adjust tests.csv --value p --method holm"},
          run_stats};
}

}  // namespace qkspec::cli
