#include "cli/commands.hpp"
#include "cli/statistics/procedures.hpp"
#include "qk/support/lower_case.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"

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

// A spreadsheet's row of totals looks like any other, and a deviation or a count may follow it.
void warn_of_total(const Table& table) {
  constexpr std::size_t kLastRows = 8;
  std::vector<std::string> last;
  for (std::size_t row = table.rows(); row > 0 && last.size() < kLastRows; --row)
    last.push_back(lower_case(table.columns()[0].text(row - 1)));
  for (const char* word : {"total", "totals", "grand total", "sum", "mean", "average"}) {
    if (std::ranges::count(last, word) == 1)  // more are a group of that name
      return warn(
          fmt::format("{}: its row '{}' is counted as data; remove any rows that sum up the others",
                      table.source, word));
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
  CsvOptions reading{.keep_unnamed = procedure == Procedure::Adjust};
  if (decimal) reading.decimal_mark = decimal == DecimalMark::Point ? '.' : ',';
  const std::string& file = arguments.operands[1];
  Table table = parse_table(read_file(file), file == "-" ? "standard input" : file, reading);
  warn_of_total(table);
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
