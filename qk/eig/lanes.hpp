// The vector half of the batched solver: one matrix to a lane.
#pragma once

#include <cstddef>

#include "qk/support/aligned.hpp"

namespace qkspec::eig {

/// As many matrices as a vector has lanes, interleaved entry by entry. A border of zeros lets the
/// kernels run past the edges, and an odd stride spreads a column over the cache's sets.
struct Interleaved {
  Interleaved(std::size_t matrix_order, std::size_t lane_count)
      : order(matrix_order),
        lanes(lane_count),
        stride((order + 2) | 1),
        storage((1 + (order + 2) * stride) * lanes) {}

  /// The lanes of entry (i, j); j may be −1.
  double* at(std::size_t i, std::size_t j) { return &storage[(1 + i * stride + j) * lanes]; }

  std::size_t order;
  std::size_t lanes;
  std::size_t stride;
  Aligned<double> storage;
};

/// For the instruction set in use.
std::size_t lane_count();

/// The largest magnitude, which is NaN or infinite if any entry is, and the smallest but zero.
struct Magnitudes {
  double largest;
  double smallest;
  bool has_zero;
};
Magnitudes magnitudes(const double* values, std::size_t count);

/// Leaves each lane with diagonal blocks of order 1 and 2 that have its eigenvalues, parted by
/// exact zeros below the diagonal. Entries must be zero, or from 2⁻³⁰⁰ to 2 in magnitude. A lane
/// gives up after `patience` sweeps without a deflation; returns a bit for each lane that did.
unsigned reduce_lanes(Interleaved& matrices, int patience);

}  // namespace qkspec::eig
