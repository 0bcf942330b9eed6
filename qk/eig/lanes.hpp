// The vector half of the batched solver: one matrix to a lane.
#pragma once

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

/// One thread's share of a batch.
template <class T>
struct LaneWork {
  std::span<const T> matrices;
  std::size_t order = 0;
  std::complex<T>* values = nullptr;
  LaneMethod method{};
  /// The matrices that lanes gave up on, and those that are not finite or span too wide a range.
  std::vector<std::size_t> unconverged{};
  std::vector<std::size_t> refused{};
  Aligned<T> storage{};
  /// How many needed the QR iteration.
  std::size_t swept = 0;
};

void solve_lanes(LaneWork<double>& work);
void solve_lanes(LaneWork<float>& work);

/// The bytes of a vector, in the instruction set in use.
std::size_t vector_bytes();

/// An index whose row or column is zero off the diagonal has its diagonal entry as an eigenvalue,
/// and takes no part in the others. Moving all such to the front, alone, keeps those eigenvalues
/// exact: a triangular matrix, say, has no other kind.
template <class T>
void isolate(T* matrix, std::size_t order, std::size_t row_stride, std::size_t column_stride);

}  // namespace qkspec::eig
