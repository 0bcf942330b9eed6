#include "bench/claims/partials.hpp"

namespace qkspec::bench::claims {

stats::Statistic d_head_partial(const Model& model, const std::vector<std::string>& controls,
                                stats::Partial kind) {
  std::vector<stats::Sample> columns{model["D_head"], model["prev"]};
  for (const std::string& name : controls) columns.emplace_back(model[name]);
  return [columns, kind](std::span<const std::size_t> rows) {
    if (rows.size() <= columns.size()) return kMissing;
    std::vector<std::vector<double>> chosen(columns.size(), std::vector<double>(rows.size()));
    for (std::size_t c = 0; c < columns.size(); ++c) {
      for (std::size_t i = 0; i < rows.size(); ++i) chosen[c][i] = columns[c][rows[i]];
    }
    return stats::partial_coefficient(chosen[0], chosen[1], {chosen.begin() + 2, chosen.end()},
                                      kind);
  };
}

}  // namespace qkspec::bench::claims
