#include "bench/evidence/tables.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "bench/evidence/plain_names.hpp"

namespace qkspec::bench {

Labels EvidenceTables::model_labels() {
  Labels labels;
  for (const PlannedModel& model : kModels) labels.push_back(label_of(model.hub_name));
  return labels;
}

std::optional<Run> original_of(const Run& run, EvidenceTables& authors) {
  for (const Recipe& arm : kGrid) {
    if (run.recipe != with_seed(on_paper_streams(arm), run.recipe.seed)) continue;
    for (const Run& original : authors.runs(arm, {})) {
      if (original.recipe.seed == run.recipe.seed) return original;
    }
  }
  return std::nullopt;
}

Labels compare_live_runs(EvidenceTables& measured, EvidenceTables& authors) {
  const auto formed = [](const Run& run) {
    const auto step = train::kPaperFormation.step(*run.table);
    return step ? fmt::format("learnt induction at step {}", *step) : "did not learn induction";
  };
  Labels sentences;
  for (const Recipe& arm : kGrid) {
    std::vector<Run> runs;
    for (const Recipe& streams : {arm, on_paper_streams(arm)}) {
      for (const bool live : {true, false})
        std::ranges::copy_if(
            measured.runs(streams, {.until = train::kPaperFormation, .prefer_live = live}),
            std::back_inserter(runs), [&](const Run& run) { return run.file.live == live; });
    }
    for (const Run& live : runs) {
      if (!live.file.live) continue;
      Labels parts;
      const auto compare = [&](const Run& other, const char* whose) {
        const CurveGap gap = curve_gap(live, other);
        const double most = std::max({gap.before, gap.after, 1e-6});
        const auto place = static_cast<int>(std::ceil(std::log10(most)));
        parts.push_back(
            fmt::format("{:.{}f} of {}{}", std::pow(10.0, place), std::max(-place, 0), whose,
                        formed(other) == formed(live) ? "" : ", which " + formed(other)));
      };
      for (const Run& other : runs) {
        if (!other.file.live && other.recipe == live.recipe)
          compare(other, other.file.recorded ? "the record's" : "your table's");
      }
      if (const auto original = original_of(live, authors)) compare(*original, "the author's");
      sentences.push_back(
          fmt::format(
              "Trained live, {} {} ({}) {}.",
              live.recipe.variant.streams == train::Streams::Paper ? "the paper's seed" : "seed",
              live.recipe.seed, plain_name(arm), formed(live)) +
          (parts.empty()
               ? ""
               : fmt::format(" Its loss stays within {}.", fmt::join(parts, ", and within "))));
    }
  }
  return sentences;
}

bool is_measured(const Table& table, const std::string& column) {
  return table.has(column) &&
         first_where(table.numbers(column), [](double x) { return !std::isnan(x); });
}

const std::vector<double>& complete_column(const Table& table, std::string_view name) {
  const std::vector<double>& values = table.numbers(name);
  if (values.empty()) fail("{}: has no rows; measure or download it again", table.source);
  if (const auto row = first_where(values, [](double value) { return !std::isfinite(value); })) {
    fail(
        "{}: column '{}' is missing or not finite in data row {}; "
        "measure or download the table again",
        table.source, name, *row + 1);
  }
  return values;
}

Table sorted_by(const Table& table, const std::vector<std::string>& keys) {
  std::vector<std::pair<std::vector<double>, std::size_t>> rows(table.rows());
  for (const std::string& key : keys) {
    const std::vector<double>& values = complete_column(table, key);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row].first.push_back(values[row]);
      rows[row].second = row;
    }
  }
  std::sort(rows.begin(), rows.end());
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i > 0 && rows[i].first == rows[i - 1].first) {
      fail("{}: two rows have {} = {}; remove one", table.source, fmt::join(keys, ", "),
           fmt::join(rows[i].first, ", "));
    }
    order.push_back(rows[i].second);
  }
  return table.select(order);
}

}  // namespace qkspec::bench
