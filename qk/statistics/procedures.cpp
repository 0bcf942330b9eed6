#include "qk/statistics/procedures.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "qk/support/lower_case.hpp"
#include "qk/support/names.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"
#include "stats/adjust.hpp"
#include "stats/correlation.hpp"
#include "stats/describe.hpp"
#include "stats/intervals.hpp"
#include "stats/mann_whitney.hpp"
#include "stats/permutation.hpp"

namespace qkspec::statistics {
namespace {

using Json = nlohmann::ordered_json;
using std::size_t;

enum class Procedure { MannWhitney, Permutation, Spearman, Pearson, Bootstrap, Adjust };
constexpr Names<Procedure, 6> kProcedures{
    "procedure", {"mann-whitney", "permutation", "spearman", "pearson", "bootstrap", "adjust"}};

constexpr std::uint64_t kMaxDraws = 100'000'000;
constexpr double kMaxDrawnValues = 1e10;

const std::vector<double>& numbers_of(const Table& table, const std::string& name) {
  const std::vector<double>& values = table.numbers(name);
  if (const std::string& doubt = table.column(name).doubt; !doubt.empty())
    warn(fmt::format("{}: column '{}': {}", table.source, name, doubt));
  return values;
}

// The rows that have a value in each of the number columns and in the label column, if any.
Table complete_rows(const Table& table, const std::vector<std::string>& columns,
                    const std::optional<std::string>& label, size_t least, bool ranked = false) {
  std::vector<bool> complete(table.rows(), true);
  for (const std::string& name : columns) {
    const std::vector<double>& values = numbers_of(table, name);
    for (size_t row = 0; row < values.size(); ++row) {
      if (!ranked && std::isinf(values[row]))
        fail("{}: column '{}' is infinite in data row {}; correct the cell or leave it empty",
             table.source, name, row + 1);
      if (std::isnan(values[row])) complete[row] = false;
    }
  }
  const Column* labels = label ? &table.column(*label) : nullptr;
  std::vector<size_t> rows;
  for (size_t row = 0; row < table.rows(); ++row) {
    if (complete[row] && (labels == nullptr || !labels->lacks_label(row))) rows.push_back(row);
  }
  if (rows.size() < least)
    fail("{}: has {} complete rows; this needs at least {}", table.source, rows.size(), least);
  if (rows.size() < table.rows())
    warn(fmt::format("{}: left out {} of {} rows for missing values", table.source,
                     table.rows() - rows.size(), table.rows()));
  return table.select(rows);
}

// A spreadsheet's row of totals looks like any other.
void warn_of_total(const Table& table) {
  if (table.rows() == 0) return;
  const std::string label = lower_case(table.columns()[0].text(table.rows() - 1));
  for (const char* word : {"total", "totals", "grand total", "sum", "mean", "average"}) {
    if (label == word)
      warn(fmt::format(
          "{}: its last row, '{}', is counted as data; remove it if it sums up the others",
          table.source, word));
  }
}

// Each row's group, numbered in the order in which the groups are met; and their names.
std::pair<std::vector<double>, std::vector<std::string>> number_groups(const Column& labels) {
  std::map<std::string, double> numbers;
  std::pair<std::vector<double>, std::vector<std::string>> groups;
  for (size_t row = 0; row < labels.size(); ++row) {
    const auto [entry, added] = numbers.emplace(labels.text(row), numbers.size());
    if (added) groups.second.push_back(entry->first);
    groups.first.push_back(entry->second);
  }
  return groups;
}

size_t draws(const Arguments& arguments, size_t otherwise, const Table& table, size_t values_each) {
  const size_t count = arguments.count("draws", 1, kMaxDraws).value_or(otherwise);
  if (static_cast<double>(count) * static_cast<double>(values_each) > kMaxDrawnValues) {
    fail("{}: {} draws of {} values is past the limit of 1e10 in all; lower --draws", table.source,
         count, values_each);
  }
  return count;
}

stats::Alternative alternative(const Arguments& arguments) {
  return kAlternatives.parse(arguments.text("alternative").value_or("two-sided"));
}

Json describe(const stats::TestResult& result, const Arguments& arguments) {
  Json json{{"method", result.method},
            {"alternative", kAlternatives.of(alternative(arguments))},
            {"statistic", result.statistic},
            {"p", result.p}};
  if (result.least_p) json["least_p"] = *result.least_p;
  if (result.t_p) json["t_p"] = *result.t_p;
  return json;
}

Json compare_groups(Procedure procedure, const Table& all, const Arguments& arguments) {
  const std::string value = arguments.required("value");
  const std::string group = arguments.required("group");
  const Table table = complete_rows(all, {value}, group, 2, procedure == Procedure::MannWhitney);
  const auto [numbers, names] = number_groups(table.column(group));
  if (names.size() != 2) {
    fail("{}: column '{}' has {} groups, from '{:.40}' to '{:.40}'; keep exactly two", table.source,
         group, names.size(), names.front(), names.back());
  }
  std::vector<double> x;
  std::vector<double> y;
  const std::vector<double>& values = table.numbers(value);
  // The first group met counts as first even if that row has no value.
  const size_t first = all.text(group, 0) == names[1] ? 1 : 0;
  for (size_t row = 0; row < values.size(); ++row)
    (numbers[row] == static_cast<double>(first) ? x : y).push_back(values[row]);
  Json json;
  if (procedure == Procedure::MannWhitney) {
    json = describe(stats::mann_whitney(x, y, alternative(arguments)), arguments);
    json["rank_biserial"] = stats::rank_biserial(x, y);
    json["hodges_lehmann"] = stats::hodges_lehmann(x, y);
  } else {
    stats::PermutationOptions options{.seed = arguments.seed()};
    options.draws = draws(arguments, options.draws, table, std::min(x.size(), y.size()));
    Progress progress("permuting", static_cast<double>(options.draws));
    options.progress = [&](size_t done) { progress.advance(static_cast<double>(done)); };
    json = describe(stats::permutation_test(x, y, alternative(arguments), options), arguments);
  }
  json["groups"] = Json::array({names[first], names[1 - first]});
  json["sizes"] = Json::array({x.size(), y.size()});
  return json;
}

Json correlate(Procedure procedure, const Table& all, const Arguments& arguments) {
  std::vector<std::string> names = arguments.all("control");
  names.insert(names.begin(), {arguments.required("x"), arguments.required("y")});
  const Table table =
      complete_rows(all, names, std::nullopt, names.size() + 1, procedure == Procedure::Spearman);
  std::vector<stats::Sample> controls;
  for (size_t i = 2; i < names.size(); ++i) controls.emplace_back(table.numbers(names[i]));
  const bool ranked = procedure == Procedure::Spearman;
  const stats::Sample x = table.numbers(names[0]);
  const stats::Sample y = table.numbers(names[1]);
  const stats::TestResult result =
      controls.empty()
          ? (ranked ? stats::spearman : stats::pearson)(x, y, alternative(arguments))
          : stats::partial_correlation(
                x, y, controls, ranked ? stats::Partial::RankResiduals : stats::Partial::Pearson,
                alternative(arguments));
  if (std::isnan(result.statistic)) {
    fail(
        "{}: column '{}' or '{}' does not vary{}, so they have no correlation; "
        "choose other columns",
        table.source, names[0], names[1], controls.empty() ? "" : " beyond the controls");
  }
  Json json = describe(result, arguments);
  json["n"] = table.rows();
  return json;
}

Json bootstrap_mean(const Table& all, const Arguments& arguments) {
  const auto cluster = arguments.text("cluster");
  const Table table = complete_rows(all, {arguments.required("value")}, cluster, 2);
  const std::vector<double>& values = table.numbers(arguments.required("value"));
  if (cluster && number_groups(table.column(*cluster)).second.size() < 2)
    fail("{}: column '{}' has one cluster, and an interval needs two or more; drop --cluster",
         table.source, *cluster);
  const double origin = stats::median(values);  // so that an offset does not round the sums
  const auto mean = [&](std::span<const size_t> rows) {
    double sum = 0;
    for (const size_t row : rows) sum += values[row] - origin;
    return origin + sum / static_cast<double>(rows.size());
  };
  stats::BootstrapOptions options{.seed = arguments.seed()};
  options.resamples = draws(arguments, options.resamples, table, values.size());
  Progress progress("resampling", static_cast<double>(options.resamples));
  options.progress = [&](size_t done) { progress.advance(static_cast<double>(done)); };
  const stats::Interval interval =
      cluster ? stats::cluster_bootstrap(number_groups(table.column(*cluster)).first, mean, options)
              : stats::bootstrap(values.size(), mean, options);
  return {{"method", "95% interval of the mean: " + interval.method},
          {"statistic", interval.estimate},
          {"low", interval.low},
          {"high", interval.high},
          {"n", values.size()}};
}

void adjust(Table table, const Arguments& arguments) {
  const std::string name = arguments.required("value");
  const std::vector<double> p = numbers_of(table, name);
  for (size_t row = 0; row < p.size(); ++row) {
    if (p[row] < 0 || p[row] > 1)
      fail("{}: column '{}' is {} in data row {}; a p-value lies from 0 to 1", table.source, name,
           p[row], row + 1);
  }
  const stats::Adjusted adjusted =
      stats::adjust(p, kCorrections.parse(arguments.text("method").value_or("bh")));
  if (adjusted.family_size == 0)
    fail("{}: column '{}' has no p-values; add some", table.source, name);
  if (arguments.has("json")) {
    return print(
        Json{{"method", adjusted.method}, {"family_size", adjusted.family_size}, {"q", adjusted.q}}
            .dump() +
        '\n');
  }
  inform(fmt::format("{}, over a family of {}", adjusted.method, adjusted.family_size));
  std::string added = "q";
  while (table.has(added)) added += "_adjusted";
  table.set(added, adjusted.q);
  print(to_csv(table));
}

std::string plain(const Json& value) {
  if (value.is_number_float()) {
    const double number = value.get<double>();
    if (std::isnan(number)) return "undefined";
    return std::abs(number) < 1e7 ? fmt::format("{:.10g}", number) : format_number(number);
  }
  if (value.is_string()) return printable(value.get<std::string>());
  return value.is_array() ? plain(value[0]) + " against " + plain(value[1]) : value.dump();
}

}  // namespace

int run_procedure(const Arguments& arguments) {
  const Procedure procedure = kProcedures.parse(arguments.operands[0]);
  const std::array<std::string_view, 6> accepted{
      " value group alternative ",  " value group alternative draws seed ",
      " x y control alternative ",  " x y control alternative ",
      " value cluster draws seed ", " value method "};
  for (const auto& [name, values] : arguments.values) {
    if (name != "json" && name != "threads" && name != "decimal" &&
        accepted.at(static_cast<size_t>(procedure)).find(' ' + name + ' ') == std::string::npos) {
      fail("--{} does not apply to {}; remove it", name, arguments.operands[0]);
    }
  }
  CsvOptions options{.keep_unnamed = procedure == Procedure::Adjust};
  if (const auto mark = arguments.text("decimal"))
    options.decimal_mark = kDecimalMarks.parse(*mark) == DecimalMark::Point ? '.' : ',';
  const std::string& file = arguments.operands[1];
  const Table table = parse_table(read_file(file), file == "-" ? "standard input" : file, options);
  warn_of_total(table);
  if (procedure == Procedure::Adjust) {
    adjust(table, arguments);
    return 0;
  }
  const Json result = procedure == Procedure::Bootstrap ? bootstrap_mean(table, arguments)
                      : procedure == Procedure::Spearman || procedure == Procedure::Pearson
                          ? correlate(procedure, table, arguments)
                          : compare_groups(procedure, table, arguments);
  if (arguments.has("json")) {
    print(result.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
    return 0;
  }
  for (const auto& [name, value] : result.get_ref<const Json::object_t&>())
    print(fmt::format("{:<15} {}\n", name, plain(value)));
  return 0;
}

}  // namespace qkspec::statistics
