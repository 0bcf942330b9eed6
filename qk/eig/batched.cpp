// The scalar half of the batched solver: matrices into lanes, and eigenvalues out of them.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <optional>

#include "qk/eig/backends.hpp"
#include "qk/eig/lanes.hpp"
#include "qk/support/parallel.hpp"

namespace qkspec::eig {
namespace {

using std::size_t;

constexpr size_t kMostLanes = 8;

// An index whose row or column is zero off the diagonal has its diagonal entry as an eigenvalue,
// and takes no part in the others. Moving all such to the front, alone, keeps those eigenvalues
// exact: a triangular matrix, say, has no other kind.
std::vector<double> isolate(const double* a, size_t n) {
  std::vector<size_t> in_row(n);
  std::vector<size_t> in_column(n);
  const auto coupled = [&](size_t i, size_t j) -> size_t {
    return i != j && a[i * n + j] != 0 ? 1 : 0;
  };
  for (size_t i = 0; i < n * n; ++i) {
    in_row[i / n] += coupled(i / n, i % n);
    in_column[i % n] += coupled(i / n, i % n);
  }
  std::vector<size_t> rest(n);
  std::iota(rest.begin(), rest.end(), 0);
  std::vector<double> result(n * n);
  size_t front = 0;
  for (; front < n; ++front) {
    const auto found = std::find_if(rest.begin(), rest.end(),
                                    [&](size_t i) { return in_row[i] == 0 || in_column[i] == 0; });
    if (found == rest.end()) break;
    const size_t alone = *found;
    result[front * n + front] = a[alone * n + alone];
    rest.erase(found);
    for (const size_t i : rest) {
      in_row[i] -= coupled(i, alone);
      in_column[i] -= coupled(alone, i);
    }
  }
  for (size_t i = front; i < n; ++i) {
    for (size_t j = front; j < n; ++j) result[i * n + j] = a[rest[i - front] * n + rest[j - front]];
  }
  return result;
}

// A lane holds `scale` times `entries`. A scale of 0 leaves it empty.
struct Lane {
  const double* entries = nullptr;
  double scale = 0;
  std::vector<double> isolated{};
};

// Lanes square their entries unguarded, so matrices with a vast range are left to LAPACK, as are
// those that are not finite, which it refuses.
Lane prepare(const double* matrix, size_t order) {
  const Magnitudes range = magnitudes(matrix, order * order);
  if (range.largest == 0) return {matrix, 1};
  if (!std::isnormal(range.largest) || range.smallest / range.largest < 0x1p-300) return {};
  Lane lane{matrix, std::scalbn(1.0, -std::ilogb(range.largest))};
  if (range.has_zero) {
    lane.isolated = isolate(matrix, order);
    lane.entries = lane.isolated.data();
  }
  return lane;
}

void interleave(std::span<const Lane> lanes, Interleaved& batch) {
  const size_t n = batch.order;
  const size_t width = batch.lanes;
  for (size_t i = 0; i < n; ++i) {
    for (size_t l = 0; l < width; ++l) {
      double* to = batch.at(i, 0) + l;
      const double scale = lanes[l].scale;
      for (size_t j = 0; j < n; ++j)
        to[j * width] = scale == 0 ? 0 : scale * lanes[l].entries[i * n + j];
    }
  }
}

// Adding 0 turns −0 into 0, whose sign is all that a neighbour could have changed.
void read_eigenvalues(Interleaved& batch, size_t lane, double scale, Values values) {
  const auto h = [&](size_t i, size_t j) { return batch.at(i, j)[lane]; };
  const auto put = [&](size_t i, double re, double im) {
    values[i] = {re / scale + 0.0, im / scale + 0.0};
  };
  for (size_t i = 0; i < batch.order; ++i) {
    if (h(i + 1, i) == 0) {
      put(i, h(i, i), 0);
      continue;
    }
    const double corner = h(i + 1, i + 1);
    const double half_gap = (h(i, i) - corner) / 2;
    const double coupling = h(i, i + 1) * h(i + 1, i);
    const double discriminant = half_gap * half_gap + coupling;
    const double root = std::sqrt(std::abs(discriminant));
    if (discriminant < 0) {
      put(i, corner + half_gap, root);
      put(i + 1, corner + half_gap, -root);
    } else {
      const double larger = half_gap + (half_gap < 0 ? -root : root);  // no cancellation
      put(i, corner + larger, 0);
      put(i + 1, larger == 0 ? corner : corner - coupling / larger, 0);
    }
    ++i;
  }
}

}  // namespace

// A batch costs the same however few of its lanes are full, and gains less once it outgrows L2.
bool lanes_pay(size_t order, size_t count) {
  return order <= 320 && count >= (order <= 128 ? 2 : 4);
}

void solve_in_lanes(std::span<const double> matrices, Spectra& spectra, int patience) {
  const size_t order = spectra.order;
  const size_t count = spectra.values.size() / order;
  const size_t width = lane_count();
  std::vector<std::optional<Interleaved>> batches(thread_count());
  std::atomic<size_t> handed_over = 0;
  std::atomic<size_t> unconverged = 0;
  parallel_for((count + width - 1) / width, [&](size_t group, size_t worker) {
    if (!batches[worker]) batches[worker].emplace(order, width);
    Interleaved& batch = *batches[worker];
    const size_t first = group * width;
    const size_t full = std::min(width, count - first);
    const auto matrix = [&](size_t lane) { return &matrices[(first + lane) * order * order]; };
    std::array<Lane, kMostLanes> lanes;
    for (size_t lane = 0; lane < full; ++lane) lanes[lane] = prepare(matrix(lane), order);
    interleave(lanes, batch);
    const unsigned failed = reduce_lanes(batch, patience);
    for (size_t lane = 0; lane < full; ++lane) {
      const Values values = std::span(spectra.values).subspan((first + lane) * order, order);
      const bool converged = (failed >> lane & 1) == 0;
      if (converged && lanes[lane].scale != 0) {
        read_eigenvalues(batch, lane, lanes[lane].scale, values);
        continue;
      }
      ++handed_over;
      unconverged += converged ? 0 : 1;
      solve_one(Solver::Lapack, matrix(lane), values, first + lane);
    }
  });
  spectra.handed_over = handed_over;
  spectra.unconverged = unconverged;
}

}  // namespace qkspec::eig
