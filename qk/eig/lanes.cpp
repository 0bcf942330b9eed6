#include "qk/eig/lanes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qk/eig/lanes.cpp"
#include <hwy/foreach_target.h>

#include "qk/eig/francis_inl.hpp"
#include "qk/eig/interleave_inl.hpp"
#include "qk/eig/reduce_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

// The order alone chooses the arithmetic, so that the size of a batch cannot change a result.
constexpr size_t kLargestSmall = 8;

// Matrices first … end − 1, a vector of them at a time.
template <class V, class T>
HWY_NOINLINE void solve_range(LaneWork<T>& work, size_t first, size_t end) {
  const size_t n = work.order;
  if (first == end) return;
  work.storage.assign((Grid<V>::size(n) + scratch_size(n)) * kLanes<V>, 0);
  const Grid<V> a(work.storage.data(), n);
  T* scratch = &work.storage[Grid<V>::size(n) * kLanes<V>];
  for (; first < end; first += kLanes<V>) {
    const size_t count = std::min(kLanes<V>, end - first);
    interleave(a, &work.matrices[first * n * n], count);
    const auto [scale, has_zeros] = normalise(a);
    if (has_zeros) isolate_lanes(a, scratch);
    auto failed = scale < scale;
    if (n > 2) {
      balance(a);
      if (n <= kLargestSmall) reduce_small(a, scratch);
      if constexpr (Lanes<V>::kVectors == 1) {
        if (n > kLargestSmall) reduce_large(a, scratch);
      }
      failed = iterate(a, work.patience, scratch);
    }
    read_eigenvalues(a, scale, scratch, work.values + first * n, count);
    if (!any<V>(Or(failed, scale == zero<V>()))) continue;
    store(IfThenElse(failed, splat<V>(-1), scale), scratch);
    for (size_t lane = 0; lane < count; ++lane) {
      if (scratch[lane] <= 0)
        (scratch[lane] < 0 ? work.unconverged : work.refused).push_back(first + lane);
    }
  }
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
