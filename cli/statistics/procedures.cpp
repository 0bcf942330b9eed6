#include "cli/statistics/procedures.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "cli/statistics/samples.hpp"
#include "qk/schema/formation.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"
#include "stats/correlation.hpp"
#include "stats/describe.hpp"
#include "stats/intervals.hpp"
#include "stats/mann_whitney.hpp"
#include "stats/paired.hpp"

namespace qkspec::statistics {
namespace {

using Json = nlohmann::ordered_json;
using stats::Infinities;
using std::size_t;

// Frees a table whose samples have been taken, but for its name.
void release(Table& table) { table = Table(table.source); }

size_t draws(const StatsOptions& options, size_t otherwise, const Table& table,
             size_t values_each) {
  constexpr double kMaxDrawnValues = 1e10;
  const size_t count = options.draws.value_or(otherwise);
  if (static_cast<double>(count) * static_cast<double>(values_each) > kMaxDrawnValues) {
    fail("{}: {} draws of {} values is past the limit of 1e10 in all; lower --draws", table.source,
         count, values_each);
  }
  return count;
}

Json describe(const stats::TestResult& result, const StatsOptions& options) {
  Json json{{"method", result.method},
            {"alternative", kAlternatives.of(options.alternative)},
            {"statistic", result.statistic},
            {"p", result.p}};
  if (result.p_is_bound) json["p_is_bound"] = true;
  if (result.least_p) json["least_p"] = *result.least_p;
  if (result.t_p) json["t_p"] = *result.t_p;
  return json;
}

Json compare_groups(bool ranked, Table& table, const StatsOptions& options) {
  const auto [names, x, y] =
      two_groups(table, options, ranked ? Infinities::Allowed : Infinities::Refused);
  release(table);
  const bool paired = options.pair.has_value();
  Json json;
  if (ranked) {
    json = describe(paired ? stats::signed_rank_test(x, y, options.alternative)
                           : stats::mann_whitney(x, y, options.alternative),
                    options);
    json["rank_biserial"] = (paired ? stats::paired_rank_biserial : stats::rank_biserial)(x, y);
    json["hodges_lehmann"] = (paired ? stats::paired_hodges_lehmann : stats::hodges_lehmann)(x, y);
  } else {
    stats::PermutationOptions drawing{.seed = options.seed};
    drawing.draws = draws(options, drawing.draws, table, std::min(x.size(), y.size()));
    Progress progress("permuting", static_cast<double>(drawing.draws));
    drawing.progress = [&](size_t done) { progress.advance(static_cast<double>(done)); };
    const auto test = paired ? stats::sign_flip_test : stats::permutation_test;
    json = describe(test(x, y, options.alternative, drawing), options);
  }
  json["groups"] = names;
  json["sizes"] = Json::array({x.size(), y.size()});
  if (paired) json["pairs"] = x.size();
  return json;
}

Json correlate(bool ranked, Table& table, const StatsOptions& options) {
  Words names{required(options.x, "x"), required(options.y, "y")};
  names.insert(names.end(), options.controls.begin(), options.controls.end());
  const Rows rows = complete_rows(table, names, {}, names.size() + 1,
                                  ranked ? Infinities::Allowed : Infinities::Refused);
  std::vector<Values> columns;
  columns.reserve(names.size());
  for (const std::string& name : names) columns.push_back(values_in(table, name, rows));
  release(table);
  const std::vector<stats::Sample> controls(columns.begin() + 2, columns.end());
  const stats::TestResult result =
      controls.empty()
          ? (ranked ? stats::spearman : stats::pearson)(columns[0], columns[1], options.alternative)
          : stats::partial_correlation(
                columns[0], columns[1], controls,
                ranked ? stats::Partial::RankResiduals : stats::Partial::Pearson,
                options.alternative);
  if (std::isnan(result.statistic)) {
    fail(
        "{}: column '{}' or '{}' does not vary{}, so they have no correlation; choose other columns",
        table.source, names[0], names[1], controls.empty() ? "" : " beyond the controls");
  }
  Json json = describe(result, options);
  json["n"] = rows.size();
  return json;
}

// Student's interval, for values or clusters that are too few to resample. A cluster counts by how
// far it moves the mean.
stats::Interval interval_of_few(const Values& values, const Labels& clusters) {
  const bool clustered = !clusters.codes.empty();
  const double mean = stats::mean(values);
  Values moves(clustered ? clusters.first_rows.size() : values.size());
  const double share = static_cast<double>(moves.size()) / static_cast<double>(values.size());
  for (size_t i = 0; i < values.size(); ++i)
    moves[clustered ? static_cast<size_t>(clusters.codes[i]) : i] += share * (values[i] - mean);
  stats::Interval interval =
      stats::mean_interval({mean, stats::standard_deviation(moves), moves.size()});
  interval.method += fmt::format(" with no draws, since {} {} are too few to resample",
                                 moves.size(), clustered ? "clusters" : "values");
  return interval;
}

Json bootstrap_mean(Table& table, const StatsOptions& options) {
  constexpr size_t kLeastResampled = 10;
  constexpr size_t kLeastDraws = 100;
  const std::string& name = required(options.value, "value");
  const auto& cluster = options.cluster;
  const Rows rows =
      complete_rows(table, {name}, cluster ? Words{*cluster} : Words(), 2, Infinities::Refused);
  const Values values = values_in(table, name, rows);
  const Labels clusters = cluster ? labels_in(table.column(*cluster), rows) : Labels();
  if (clusters.first_rows.size() == 1)
    fail("{}: column '{}' has one cluster, and an interval needs two or more; drop --cluster",
         table.source, *cluster);
  release(table);
  const double origin = stats::median(values);  // so that an offset does not round the sums
  const auto mean = [&](std::span<const size_t> drawn) {
    double sum = 0;
    for (const size_t row : drawn) sum += values[row] - origin;
    return origin + sum / static_cast<double>(drawn.size());
  };
  stats::BootstrapOptions drawing{.seed = options.seed};
  drawing.resamples = draws(options, drawing.resamples, table, values.size());
  if (drawing.resamples < kLeastDraws)
    fail("{} draws cannot place the ends of a 95% interval; give --draws {} or more",
         drawing.resamples, kLeastDraws);
  Progress progress("resampling", static_cast<double>(drawing.resamples));
  drawing.progress = [&](size_t done) { progress.advance(static_cast<double>(done)); };
  const size_t units = cluster ? clusters.first_rows.size() : values.size();
  const stats::Interval interval = units < kLeastResampled ? interval_of_few(values, clusters)
                                   : cluster
                                       ? stats::cluster_bootstrap(clusters.codes, mean, drawing)
                                       : stats::bootstrap(values.size(), mean, drawing);
  return {{"method", "95% interval of the mean: " + interval.method},
          {"statistic", interval.estimate},
          {"low", interval.low},
          {"high", interval.high},
          {"n", values.size()}};
}

stats::Adjusted adjust_column(const Table& table, const StatsOptions& options) {
  const std::string& name = required(options.value, "value");
  const Values& p = table.numbers(name);
  for (size_t row = 0; row < p.size(); ++row) {
    if (p[row] < 0 || p[row] > 1)
      fail("{}: column '{}' is {} in data row {}; a p-value lies from 0 to 1", table.source, name,
           p[row], row + 1);
  }
  stats::Adjusted adjusted = stats::adjust(p, options.method);
  if (adjusted.family_size == 0)
    fail("{}: column '{}' has no p-values; add some", table.source, name);
  return adjusted;
}

// This handles every procedure but Adjust.
Json fields_of(Procedure procedure, Table& table, const StatsOptions& options) {
  using enum Procedure;
  schema::fill_unformed_steps(table);
  if (procedure == Bootstrap) return bootstrap_mean(table, options);
  if (procedure == Spearman || procedure == Pearson)
    return correlate(procedure == Spearman, table, options);
  return compare_groups(procedure == MannWhitney, table, options);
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

// A part at a time, so that a large table is not in memory twice.
void print_csv(const Table& table) {
  const size_t part = 1 + 100'000 / table.columns().size();
  const size_t header = to_csv(table.select({})).size();
  for (size_t first = 0; first < table.rows(); first += part) {
    Rows rows(std::min(part, table.rows() - first));
    std::iota(rows.begin(), rows.end(), first);
    print(to_csv(table.select(rows)).substr(first == 0 ? 0 : header));
  }
}

}  // namespace

std::string result_json(Procedure procedure, Table table, const StatsOptions& options) {
  if (procedure != Procedure::Adjust)
    return fields_of(procedure, table, options)
        .dump(-1, ' ', false, Json::error_handler_t::replace);
  constexpr size_t kLongestNumber = 24;
  const stats::Adjusted adjusted = adjust_column(table, options);
  release(table);
  std::string json = fmt::format(R"({{"method":"{}","family_size":{},"q":[)", adjusted.method,
                                 adjusted.family_size);
  json.reserve(json.size() + kLongestNumber * (adjusted.q.size() + 1));
  for (const double q : adjusted.q) json += Json(q).dump() + ',';
  json.back() = ']';
  return std::move(json) + '}';
}

void print_result(Procedure procedure, Table table, const StatsOptions& options) {
  if (procedure != Procedure::Adjust) {
    const Json fields = fields_of(procedure, table, options);
    for (const auto& [name, value] : fields.get_ref<const Json::object_t&>())
      print(fmt::format("{:<15} {}\n", name, plain(value)));
    return;
  }
  stats::Adjusted adjusted = adjust_column(table, options);
  inform(fmt::format("{}, over a family of {}", adjusted.method, adjusted.family_size));
  std::string added = "q";
  while (table.has(added)) added += "_adjusted";
  table.set(added, std::move(adjusted.q));
  print_csv(table);
}

}  // namespace qkspec::statistics
