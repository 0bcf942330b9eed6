#include "bench/claims/shared/text_rules.hpp"

#include "qk/scan/summary.hpp"

namespace qkspec::bench {

std::size_t eventual_head(const Run& run) {
  return scan::ranked_by(run.heads_at("prev", run.table->rows() - 1))[0];
}

std::vector<double> eventual_percentiles(const Run& run, const std::string& measure) {
  const std::size_t head = eventual_head(run);
  std::vector<std::vector<double>> by_row(run.table->rows());
  for (std::size_t other = 0; other < run.recipe.shape.all_heads(); ++other) {
    const std::vector<double>& values = run.of_head(measure, other);
    for (std::size_t row = 0; row < values.size(); ++row) by_row[row].push_back(values[row]);
  }
  std::vector<double> percentiles(by_row.size());
  for (std::size_t row = 0; row < by_row.size(); ++row)
    percentiles[row] = scan::percentiles(by_row[row])[head];
  return percentiles;
}

void text_finding(Checks& checks, const RunSet& runs, const std::string& found) {
  if (runs.whole()) return checks.finding(fmt::format("{}, {}", kOnOneText, found));
  checks.finding(fmt::format(
      "no answer yet, with only {} of the {} runs trained{}", runs.all.size(), runs.planned,
      found.empty() ? "" : fmt::format("; so far, {}, {}", kOnOneText, found)));
}

}  // namespace qkspec::bench
