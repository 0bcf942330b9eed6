// Random matrices whose small eigenvalues are easily lost, with their exact eigenvalues.
#pragma once

#include <cstdint>
#include <string>

#include "bench/speed/accuracy/exact.hpp"

namespace qkspec::bench {

struct HardKind {
  std::string name;  // ends in the order
  std::size_t order = 0;
  std::vector<double> matrices{};  // every entry is also a float, so both precisions get the same
  Spectrum exact{};

  /// The largest relative error of an eigenvalue, in each matrix.
  [[nodiscard]] std::vector<double> errors(std::span<const std::complex<double>> found) const;
};

/// `count` matrices of each kind. Within a matrix, sizes vary over about this many `decades`.
std::vector<HardKind> hard_kinds(std::size_t count, double decades, std::uint64_t seed = 0);

}  // namespace qkspec::bench
