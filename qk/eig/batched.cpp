// Shares a batch out among the threads' lanes, and gives LAPACK what they cannot solve.
#include <algorithm>
#include <atomic>

#include "qk/eig/backends.hpp"
#include "qk/eig/lanes.hpp"
#include "qk/support/parallel.hpp"

namespace qkspec::eig {

using std::size_t;

bool fits_lanes(size_t order) { return order <= kLargestInLanes; }

// A vector of matrices costs the same however few of its lanes are full, and gains less once it
// outgrows the second cache.
bool lanes_pay(size_t order, size_t count) {
  return fits_lanes(order) && count >= (order <= 128 ? 2 : 4);
}

template <class T>
Handovers solve_in_lanes(std::span<const T> matrices, size_t order, std::complex<T>* values,
                         LaneMethod method) {
  const size_t size = order * order;
  const size_t count = matrices.size() / size;
  // Enough small matrices to pay for a share's set-up, in an even number of vectors.
  const size_t share = vector_bytes() / sizeof(T) * std::max<size_t>(1024 / size * 2, 1);
  const size_t shares = (count + share - 1) / share;
  std::vector<LaneWork<T>> workers(std::min(shares, thread_count()));
  std::atomic<size_t> refused = 0;
  std::atomic<size_t> unconverged = 0;
  std::atomic<size_t> swept = 0;
  parallel_for(shares, [&](size_t part, size_t worker) {
    const size_t first = part * share;
    LaneWork<T>& work = workers[worker];
    work = {matrices.subspan(first * size, std::min(share, count - first) * size),
            order,
            values + first * order,
            method,
            {},
            {},
            std::move(work.storage)};
    solve_lanes(work);
    if (work.swept > 0) swept += work.swept;
    if (work.refused.empty() && work.unconverged.empty()) return;
    refused += work.refused.size();
    unconverged += work.unconverged.size();
    const OneBlasThread alone;
    for (const auto* indices : {&work.refused, &work.unconverged}) {
      for (const size_t index : *indices)
        solve_one(Solver::Lapack, &work.matrices[index * size],
                  std::span(work.values + index * order, order), first + index);
    }
  });
  return {refused + unconverged, unconverged, swept};
}

template Handovers solve_in_lanes(std::span<const double>, size_t, std::complex<double>*,
                                  LaneMethod);
template Handovers solve_in_lanes(std::span<const float>, size_t, std::complex<float>*, LaneMethod);

}  // namespace qkspec::eig
