#include "stats/adjust.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace qkspec::stats {

Adjusted adjust(Sample p, Correction correction) {
  constexpr std::array kNames{"Benjamini-Hochberg", "Benjamini-Yekutieli", "Holm", "Bonferroni"};
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < p.size(); ++i) {
    if (p[i] < 0 || p[i] > 1) throw std::invalid_argument("adjust: p holds a value outside 0 to 1");
    if (!std::isnan(p[i])) order.push_back(i);
  }
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return p[a] < p[b]; });
  Adjusted result{
      {p.begin(), p.end()}, order.size(), kNames.at(static_cast<std::size_t>(correction))};
  const auto family = static_cast<double>(order.size());

  if (correction == Correction::Holm || correction == Correction::Bonferroni) {
    double running = 0;
    for (std::size_t i = 0; i < order.size(); ++i) {
      const double left = correction == Correction::Holm ? family - static_cast<double>(i) : family;
      result.q[order[i]] = running = std::min(1.0, std::max(running, left * p[order[i]]));
    }
    return result;
  }
  double factor = 1;
  if (correction == Correction::BenjaminiYekutieli) {
    for (std::size_t rank = 2; rank <= order.size(); ++rank)
      factor += 1 / static_cast<double>(rank);
  }
  double running = 1;
  for (std::size_t rank = order.size(); rank > 0; --rank) {
    const std::size_t i = order[rank - 1];
    result.q[i] = running = std::min(running, factor * family / static_cast<double>(rank) * p[i]);
  }
  return result;
}

}  // namespace qkspec::stats
