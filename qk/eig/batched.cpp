// Shares a batch out among the threads' lanes, and gives LAPACK what they cannot solve.
#include <algorithm>
#include <mutex>

#include "qk/eig/backends.hpp"
#include "qk/eig/float_mode.hpp"
#include "qk/support/parallel.hpp"

namespace qkspec::eig {

using std::size_t;

bool fits_lanes(size_t order) { return order <= kLargestInLanes; }

bool is_graded(std::span<const float> matrix) {
  float largest = 0;
  for (const float x : matrix) largest = std::max(largest, std::abs(x));
  return std::ranges::any_of(matrix,
                             [&](float x) { return x != 0 && std::abs(x) < 0x1p-24F * largest; });
}

template <class T>
Handovers solve_in_lanes(std::span<const T> matrices, size_t order, std::complex<T>* values,
                         LaneMethod method) {
  const size_t size = order * order;
  // Enough small matrices to repay the taking of a share, in an even number of vectors.
  const size_t share = vector_bytes() / sizeof(T) * std::max<size_t>(1024 / size * 2, 1);
  LaneBatch<T> batch{matrices.data(), matrices.size() / size, order, values, method, share};
  Handovers handovers;
  std::vector<size_t> unsolved;
  std::mutex mutex;
  const auto work = [&](size_t, size_t) {
    const DefaultFloatMode mode;
    const LaneOutcome outcome = solve_lanes(batch);
    if (outcome.unsolved.empty() && outcome.swept == 0) return;
    const std::scoped_lock lock(mutex);
    unsolved.insert(unsolved.end(), outcome.unsolved.begin(), outcome.unsolved.end());
    handovers.unconverged += outcome.unconverged;
    handovers.swept += outcome.swept;
  };
  if (batch.count <= share) {
    work(0, 0);
  } else {
    parallel_for(std::min((batch.count + share - 1) / share, thread_count()), work);
  }
  if (unsolved.empty()) return handovers;
  handovers.all = unsolved.size();
  std::ranges::sort(unsolved);  // so that an error names the first bad matrix
  const OneBlasThread alone;
  parallel_for(unsolved.size(), [&](size_t i, size_t) {
    const size_t index = unsolved[i];
    solve_one(Solver::Lapack, &matrices[index * size], std::span(values + index * order, order),
              index);
  });
  return handovers;
}

template Handovers solve_in_lanes(std::span<const double>, size_t, std::complex<double>*,
                                  LaneMethod);
template Handovers solve_in_lanes(std::span<const float>, size_t, std::complex<float>*, LaneMethod);

}  // namespace qkspec::eig
