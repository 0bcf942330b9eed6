#pragma once

#include <cstdint>
#include <vector>

#include "qk/support/names.hpp"

namespace qkspec {

/// How a transformer learns where a token is: a learned table, rotation, a linear bias, or by
/// nothing but its causal mask.
enum class Positions { Ape, Rope, Alibi, None };
inline constexpr Names<Positions, 4> kPositions{"positions", {"ape", "rope", "alibi", "none"}};

/// The pairs of a head's coordinates that rotate, fastest first.
struct Rotary {
  std::vector<double> frequencies{};
  bool interleaved = false;
  double gain = 1;  // multiplies the cosines and sines
  /// These replace `frequencies` in a sequence of more than `longest_short` tokens.
  std::vector<double> long_frequencies{};
  std::size_t longest_short = SIZE_MAX;

  [[nodiscard]] const std::vector<double>& frequencies_at(std::size_t length) const {
    return length > longest_short ? long_frequencies : frequencies;
  }

  /// The coordinates of pair t, out of p pairs: (t, t + p), or (2t, 2t + 1) if interleaved.
  [[nodiscard]] std::pair<std::size_t, std::size_t> pair(std::size_t t) const {
    return interleaved ? std::pair(2 * t, 2 * t + 1) : std::pair(t, t + frequencies.size());
  }
};

/// base^(−2t/r) for the r/2 pairs of r rotary coordinates.
std::vector<double> rotary_frequencies(double base, std::size_t coordinates);

/// How much ALiBi lowers this head's score for each token of distance. If `heads` is not a power of
/// two, the extra heads get slopes between those of the others.
double alibi_slope(std::size_t head, std::size_t heads);

}  // namespace qkspec
