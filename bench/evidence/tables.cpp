#include "bench/evidence/tables.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace qkspec::bench {

Labels EvidenceTables::model_labels() {
  Labels labels;
  for (const PlannedModel& model : kModels) labels.push_back(label_of(model.hub_name));
  return labels;
}

const std::vector<double>& complete_column(const Table& table, std::string_view name) {
  const std::vector<double>& values = table.numbers(name);
  if (values.empty()) fail("{}: has no rows; measure or download it again", table.source);
  if (const auto row = first_where(values, [](double value) { return !std::isfinite(value); })) {
    fail(
        "{}: column '{}' is missing or not finite in data row {}; measure or download the table "
        "again",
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
