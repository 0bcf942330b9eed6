#include "qk/eig/lanes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qk/eig/lanes.cpp"
#include <hwy/foreach_target.h>

#include "qk/eig/francis_inl.hpp"
#include "qk/eig/interleave_inl.hpp"
#include "qk/eig/reduce_inl.hpp"
#include "qk/eig/roots_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

// The order alone chooses the arithmetic, so that the size of a batch cannot change a result.
constexpr size_t kLargestSmall = 16;

// Solves `count` matrices from `first` on, one a lane.
template <class V, class T>
HWY_INLINE void solve_vector(LaneWork<T>& work, const Grid<V> a, Scratch<V> scratch, size_t first,
                             size_t count) {
  const size_t n = a.order;
  T* spare = scratch.rest.data;
  std::complex<T>* values = work.values + first * n;
  interleave(a, &work.matrices[first * n * n], count);
  const auto [scale, uneven, has_zeros] = normalise(a, scratch);
  if (has_zeros) isolate_lanes(a);
  auto left = scale > zero<V>();
  auto failed = scale < scale;
  if (n > 2) {
    if (any<V>(uneven)) balance(a, uneven);
    if (n <= kLargestSmall) reduce_small<kLargestSmall - 1>(a, spare);
    if constexpr (Lanes<V>::kVectors == 1) {
      if (n > kLargestSmall) reduce_large(a, spare);
    }
    if (work.method.tries_roots) {
      Roots<V> roots{scratch.take(2 * n + Determinant<V>::kWidth), scratch.take(n + 1)};
      const auto found = find_roots(a, roots, scratch);
      if (any<V>(found)) read_roots(roots, n, scale, scratch, values, count);
      left = AndNot(found, left);
    }
    if (any<V>(left)) {
      failed = iterate(a, left, work.method.patience, spare);
      for_each_lane<V>(left, count, [&](size_t) { ++work.swept; });
    }
  }
  if (any<V>(left)) read_eigenvalues(a, scale, left, spare, values, count);
  for_each_lane<V>(failed, count, [&](size_t lane) { work.unconverged.push_back(first + lane); });
  for_each_lane<V>(scale == zero<V>(), count,
                   [&](size_t lane) { work.refused.push_back(first + lane); });
}

// Matrices first … end − 1, a vector of them at a time.
template <class V, class T>
HWY_NOINLINE void solve_range(LaneWork<T>& work, size_t first, size_t end) {
  const size_t n = work.order;
  if (first == end) return;
  work.storage.assign(
      (Grid<V>::size(n) + std::max(scratch_size(n), roots_scratch_size(n))) * kLanes<V>, 0);
  const Grid<V> a(work.storage.data(), n);
  const Scratch<V> scratch{{&work.storage[Grid<V>::size(n) * kLanes<V>]}};
  for (; first < end; first += kLanes<V>)
    solve_vector(work, a, scratch, first, std::min(kLanes<V>, end - first));
}

template <class T>
HWY_INLINE void solve_all(LaneWork<T>& work) {
  using V = hn::Vec<hn::CappedTag<T, 64 / sizeof(T)>>;
  const size_t count = work.matrices.size() / (work.order * work.order);
  size_t paired = 0;
  if constexpr (kLanes<V> * sizeof(T) >= 16) {
    if (work.order <= kLargestSmall) paired = count - count % kLanes<Two<V>>;
    solve_range<Two<V>>(work, 0, paired);
  }
  solve_range<V>(work, paired, count);
}

void solve_doubles(LaneWork<double>& work) { solve_all(work); }
void solve_floats(LaneWork<float>& work) { solve_all(work); }
size_t vector_bytes() { return 8 * hn::MaxLanes(hn::CappedTag<double, 8>()); }

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qkspec::eig {

HWY_EXPORT(solve_doubles);
HWY_EXPORT(solve_floats);
HWY_EXPORT(vector_bytes);

void solve_lanes(LaneWork<double>& work) { HWY_DYNAMIC_DISPATCH(solve_doubles)(work); }
void solve_lanes(LaneWork<float>& work) { HWY_DYNAMIC_DISPATCH(solve_floats)(work); }
std::size_t vector_bytes() { return HWY_DYNAMIC_DISPATCH(vector_bytes)(); }

}  // namespace qkspec::eig
#endif
