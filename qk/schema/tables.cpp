#include "qk/schema/tables.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "qk/support/error.hpp"
#include "qk/support/lower_case.hpp"
#include "stats/describe.hpp"

namespace qkspec::schema {

using std::size_t;

std::optional<TableKind> kind_of(const Table& table) {
  const auto has = [&](const char* name) { return table.has(name); };
  if (has(column::kCePred) || has(column::kCeUnpred) || has(column::kPrevBest))
    return TableKind::Run;
  if (has(column::kComposition) || has("source_layer")) return TableKind::Composition;
  if (has(column::kDHead) || has(column::kDirFrac) || has("family")) return TableKind::Heads;
  if (std::ranges::any_of(column::kEffects, has)) return TableKind::Effects;
  if (has("re") && has("layer")) return TableKind::Eigenvalues;
  if (has("formation_step")) return TableKind::Formation;
  if (has("offset") && has("layer")) return TableKind::Kernels;
  return std::nullopt;
}

ScanKey scan_key(const Table& table, size_t row) {
  for (const char* name : {"model", "revision"}) {
    if (table.text(name, row).empty())
      fail("{}: column '{}' is empty in data row {}; fill it in", table.source, name, row + 1);
  }
  return {stack_name(table, row), table.text("revision", row),
          table.has("probes") && table.numbers("probes")[row] == 1};
}

std::string describe(TableKind kind, const Key& key) {
  const auto of = [](std::string_view what, const ScanKey& scan) {
    return fmt::format("{} of {} at {}{}", what, scan.model, scan.revision,
                       scan.one_probe ? " on one probe" : "");
  };
  if (const auto* run = std::get_if<RunKey>(&key))
    return fmt::format("{} seed {}", run->arm, run->seed);
  if (const auto* effect = std::get_if<EffectKey>(&key))
    return of(effect->effect + (effect->of_groups ? " of heads together" : ""), effect->scan);
  if (kind == TableKind::Formation) return "the formation steps";
  return of(kind == TableKind::Heads         ? "the scan"
            : kind == TableKind::Composition ? "the K-composition"
            : kind == TableKind::Eigenvalues ? "the eigenvalues"
                                             : "the kernels",
            std::get<ScanKey>(key));
}

bool is_on_text(const Table& run, size_t row) {
  if (run.has("text_sha256") && row < run.rows() && !run.text("text_sha256", row).empty())
    return true;
  return !run.has(column::kCePred) && (run.has(column::kHeldOutLoss) || run.has(column::kIclScore));
}

const char* induction_column(const Table& run) {
  return is_on_text(run) ? column::kIclScore : column::kCePred;
}

std::string baseline_column(const Table& effects, const std::string& effect) {
  const std::string own = column::baseline(effect);
  return effects.has(own) ? own : "baseline";
}

std::string sequences_column(const Table& effects, const std::string& effect) {
  const std::string own = column::sequences(effect);
  return effects.has(own) ? own : "sequences";
}

bool is_zero_head(const Table& heads, size_t row) {
  const char* size = heads.has(column::kRank)
                         ? column::kRank
                         : column::kSpectralRadius;  // a quick scan has no rank
  return heads.has(size) && heads.numbers(size)[row] == 0 &&
         std::isnan(heads.numbers(column::kDHead)[row]);
}

bool is_measured(const Table& table, std::string_view name) {
  return table.has(name) &&
         !std::ranges::all_of(table.numbers(name), [](double value) { return std::isnan(value); });
}

const std::vector<double>& complete_column(const Table& table, std::string_view name) {
  const std::vector<double>& values = table.numbers(name);
  if (values.empty()) fail("{}: has no rows; measure or download it again", table.source);
  for (size_t row = 0; row < values.size(); ++row) {
    if (!std::isfinite(values[row]))
      fail(
          "{}: column '{}' is missing or not finite in data row {}; "
          "measure or download the table again",
          table.source, name, row + 1);
  }
  return values;
}

Table sorted_by(const Table& table, const std::vector<std::string>& names) {
  std::vector<std::pair<std::vector<double>, std::size_t>> rows(table.rows());
  for (const std::string& name : names) {
    const std::vector<double>& values = complete_column(table, name);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row].first.push_back(values[row]);
      rows[row].second = row;
    }
  }
  std::sort(rows.begin(), rows.end());
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i > 0 && rows[i].first == rows[i - 1].first) {
      fail("{}: two rows have {} = {}; remove one", table.source, fmt::join(names, ", "),
           fmt::join(rows[i].first, ", "));
    }
    order.push_back(rows[i].second);
  }
  return table.select(order);
}

std::string stack_name(const Table& table, size_t row) {
  const bool encoder = table.has("stack") && lower_case(table.text("stack", row)) == "encoder";
  return table.text("model", row) + (encoder ? " (encoder)" : "");
}

std::string head_name(const Table& table, size_t row) {
  if (std::isnan(table.numbers("layer")[row]) && table.has("heads"))
    return table.text("heads", row);
  return fmt::format("{}.{}", table.numbers("layer")[row], table.numbers("head")[row]);
}

std::vector<size_t> ranked_by(const std::vector<double>& values) {
  std::vector<size_t> rows(values.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::stable_sort(rows.begin(), rows.end(), [&](size_t a, size_t b) {
    return values[a] > values[b] || (std::isnan(values[b]) && !std::isnan(values[a]));
  });
  return rows;
}

std::vector<double> percentiles(const std::vector<double>& values) {
  std::vector<double> known = values;
  std::erase_if(known, [](double value) { return std::isnan(value); });
  const std::vector<double> ranks = stats::ranks(known);
  std::vector<double> result = values;
  size_t next = 0;
  for (double& value : result) {
    if (!std::isnan(value)) value = ranks[next++] / static_cast<double>(ranks.size());
  }
  return result;
}

std::vector<double> top_percentiles(const Table& heads, size_t k, std::string_view measure) {
  const std::vector<double> all = percentiles(heads.numbers(measure));
  std::vector<double> top;
  for (const size_t row : ranked_by(heads.numbers(column::kPrev))) {
    if (top.size() < k && !std::isnan(all[row])) top.push_back(all[row]);
  }
  return top;
}

double model_score(const Table& heads, size_t k, std::string_view measure) {
  return stats::median(top_percentiles(heads, k, measure));
}

}  // namespace qkspec::schema
