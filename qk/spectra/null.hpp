// The matched null: operators with a head's singular values, between random frames.
#pragma once

#include "qk/spectra/measures.hpp"
#include "stats/random.hpp"

namespace qkspec::spectra {

/// BᵀA, for independent uniform orthonormal frames A and B of k columns in `dimension` ≥ k
/// dimensions. Its cost does not depend on the dimension.
Matrix draw_frame_overlap(std::size_t k, std::size_t dimension, stats::Random& random);

struct NullOptions {
  std::size_t dimension;
  std::size_t draws;
  std::uint64_t seed;
  std::uint64_t stream;  // one for each head
  eig::Solver solver;
};

/// One draw's core, Σ·BᵀA.
Matrix null_core(std::span<const double> singular_values, const NullOptions& options,
                 std::size_t draw);

/// The measures of each draw.
std::vector<Spectral> draw_null(std::span<const double> singular_values,
                                const NullOptions& options);

}  // namespace qkspec::spectra
