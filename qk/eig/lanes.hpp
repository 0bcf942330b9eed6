// The vector half of the batched solver: one matrix to a lane.
#pragma once

#include <atomic>
#include <complex>
#include <cstddef>
#include <span>

#include "qk/support/aligned.hpp"

namespace qkspec::eig {

/// Past this order a vector of matrices is far larger than the caches.
inline constexpr std::size_t kLargestInLanes = 320;

struct LaneMethod {
  /// A lane gives up after this many sweeps without a deflation.
  int patience = 120;
  /// Without this, the QR iteration solves every matrix.
  bool tries_roots = true;
};

/// A batch, from which each thread takes `share` matrices at a time until none is left.
template <class T>
struct LaneBatch {
  const T* matrices;
  std::size_t count;
  std::size_t order;
  std::complex<T>* values;
  LaneMethod method;
  std::size_t share;
  std::atomic<std::size_t> taken = 0;
};

/// What became of one thread's matrices.
struct LaneOutcome {
  /// Those that are not finite, span too wide a range, or did not converge.
  std::vector<std::size_t> unsolved;
  std::size_t unconverged = 0;
  /// How many needed the QR iteration.
  std::size_t swept = 0;
};

LaneOutcome solve_lanes(LaneBatch<double>& batch);
LaneOutcome solve_lanes(LaneBatch<float>& batch);

/// The bytes of a vector, in the instruction set in use.
std::size_t vector_bytes();

/// Whether some entry that is not zero is less than a rounding of the largest. Single precision has
/// too short a range to confirm the small eigenvalues of many such matrices.
bool is_graded(std::span<const float> matrix);

/// An index whose row or column is zero off the diagonal has its diagonal entry as an eigenvalue,
/// and takes no part in the others. Moving all such to the front, alone, keeps those eigenvalues
/// exact: a triangular matrix, say, has no other kind.
template <class T>
void isolate(T* matrix, std::size_t order, std::size_t row_stride, std::size_t column_stride);

}  // namespace qkspec::eig
