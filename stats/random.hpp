// Random numbers that are the same everywhere, which those of `std::` distributions are not.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>

namespace qkspec::stats {

/// xoshiro256++ (Blackman and Vigna). Each (seed, stream, index) names an independent sequence,
/// so work that takes a generator per block cannot depend on how blocks are shared out.
class Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0, std::uint64_t index = 0);

  std::uint64_t bits() {
    auto& [a, b, c, d] = state_;
    const std::uint64_t result = std::rotl(a + d, 23) + a;
    const std::uint64_t shifted = b << 17;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = std::rotl(d, 45);
    return result;
  }

  /// Uniform on [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  /// Uniform on 0 … bound − 1, without modulo bias.
  std::uint64_t below(std::uint64_t bound);
  double normal();
  void fill_normal(std::span<double> values);
  /// Chi-squared with `degrees` > 0 degrees of freedom.
  double chi_squared(double degrees);

  template <class T>
  void shuffle(std::span<T> values) {
    for (std::size_t i = values.size(); i > 1; --i) std::swap(values[i - 1], values[below(i)]);
  }

 private:
  std::array<std::uint64_t, 4> state_{};
};

}  // namespace qkspec::stats
