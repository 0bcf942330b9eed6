#include "qk/support/positions.hpp"

#include <bit>
#include <cmath>

namespace qkspec {

std::vector<double> rotary_frequencies(double base, std::size_t coordinates) {
  std::vector<double> frequencies(coordinates / 2);
  for (std::size_t t = 0; t < frequencies.size(); ++t) {
    frequencies[t] = std::pow(base, -2 * static_cast<double>(t) / static_cast<double>(coordinates));
  }
  return frequencies;
}

double alibi_slope(std::size_t head, std::size_t heads) {
  const std::size_t power = std::bit_floor(heads);
  const std::size_t halves = head < power ? 2 * (head + 1) : 2 * (head - power) + 1;
  return std::exp2(-4 * static_cast<double>(halves) / static_cast<double>(power));
}

}  // namespace qkspec
