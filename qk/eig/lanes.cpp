#include "qk/eig/lanes.hpp"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qk/eig/lanes.cpp"
#include <hwy/foreach_target.h>

#include "qk/eig/francis_inl.hpp"
#include "qk/eig/interleave_inl.hpp"
#include "qk/eig/reduce_large_inl.hpp"
#include "qk/eig/roots_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

// Above this order a vector of matrices outgrows the second cache.
constexpr size_t kLargestInterleaved = 128;

// One thread's solver. Matrices that need the QR iteration wait in a second grid until they fill
// it, so that one of them does not hold up a whole vector.
template <class V>
class LaneSolver {
 public:
  using T = RealOf<V>;

  HWY_INLINE LaneSolver(LaneBatch<T>& batch, LaneOutcome& outcome)
      : batch_(batch), outcome_(outcome) {}

  /// Matrices first … end − 1, some of which may wait for finish().
  HWY_NOINLINE void solve(size_t first, size_t end) {
    const size_t n = batch_.order;
    if (first == end) return;
    if (storage_ == nullptr) {
      thread_local Aligned<T> kept;  // a lone small matrix takes less time than an allocation
      const size_t cleared = Grid<V>::size(n) + std::max(scratch_size(n), roots_scratch_size(n));
      const size_t size = (cleared + EachDeterminant<V>::size(n)) * kLanes<V>;
      if (kept.size() < size) kept = Aligned<T>(size);
      std::fill_n(kept.data(), cleared * kLanes<V>, 0);
      storage_ = kept.data();
    }
    if constexpr (Lanes<V>::kVectors > 1) {
      if (n == 3) return solve_cubics(first, end);
    }
    for (; first < end; first += kLanes<V>)
      solve_vector(n, first, std::min(kLanes<V>, end - first));
  }

  HWY_INLINE void finish() {
    if (waiting_count_ > 0) solve_waiting();
  }

 private:
  [[nodiscard]] T* spare() const { return storage_ + Grid<V>::size(batch_.order) * kLanes<V>; }

  // At order 3 the loops cost as much as the arithmetic, so this copy has them unrolled.
  HWY_NOINLINE HWY_FLATTEN void solve_cubics(size_t first, size_t end) {
    for (; first < end; first += kLanes<V>) solve_vector(3, first, kLanes<V>);
  }

  HWY_INLINE void solve_vector(size_t n, size_t first, size_t count) {
    const Grid<V> a(storage_, n);
    Scratch<V> scratch{{spare()}};
    interleave(a, batch_.matrices + first * n * n, count);
    auto [scale, uneven, has_zeros] = normalise(a, scratch);
    for_each_lane<V>(scale == zero<V>(), count,
                     [&](size_t lane) { outcome_.unsolved.push_back(first + lane); });
    if (has_zeros) isolate_lanes(a, count);
    auto left = And(scale > zero<V>(), first_lanes<V>(count));
    if (n <= 2) return read_all(a, scale, spare(), batch_.values + first * n, count);
    if (any<V>(uneven)) scale = balance(a, uneven, scale);
    auto symmetric = AndNot(left, left);
    if (n <= kLargestSmall) reduce_small<kLargestSmall - 1>(a, spare());
    if constexpr (Lanes<V>::kVectors == 1) {
      if (n > kLargestSmall) {
        symmetric = symmetric_lanes(a, left);
        left = AndNot(symmetric, left);
        n > kLargestInterleaved ? reduce_one_by_one(a, count, spare())
                                : reduce_interleaved(a, spare());
      }
    }
    if (batch_.method.tries_roots && any<V>(left)) {
      Roots<V> roots{scratch.take(2 * n + Determinant<V>::kWidth), scratch.take(n + 1)};
      const auto found = find_roots(a, left, roots, scratch);
      if (any<V>(found)) read_roots(roots, n, scale, scratch, batch_.values + first * n, count);
      left = AndNot(found, left);
    }
    if constexpr (Lanes<V>::kVectors == 1) {
      if (any<V>(symmetric)) sweep_in_place<true>(a, scale, symmetric, first);
    }
    if (!any<V>(left)) return;
    if (count == batch_.count || !any<V>(AndNot(left, first_lanes<V>(kLanes<V>)))) {
      sweep_in_place<false>(a, scale, left, first);
    } else {
      put_aside(a, scale, left, first);
    }
  }

  // The QR iteration on `lanes`. A lane's place in the batch is in `indices`.
  template <bool Symmetric>
  HWY_NOINLINE void sweep_lanes(const Grid<V> a, V scale, Mask<V> lanes, const size_t* indices) {
    const size_t n = a.order;
    copy_.assign(a.origin - kLanes<V>, a.origin + (Grid<V>::size(n) - 1) * kLanes<V>);
    const auto failed = iterate<Symmetric>(a, lanes, batch_.method.patience, spare());
    Scratch<V> scratch{{spare()}};
    const Row<V> parts = scratch.take(2 * n);
    solve_blocks(a, splat<V>(1), parts);
    auto doubtful = AndNot(lanes, lanes);
    if (batch_.method.tries_roots)
      doubtful = polish(Grid<V>(copy_.data(), n), lanes, parts, scratch);
    for (size_t i = 0; i < 2 * n; ++i)
      parts.set(i, parts[i] * Lanes<V>::normaliser(scale) + zero<V>());
    for_each_lane<V>(lanes, kLanes<V>, [&](size_t lane) {
      ++outcome_.swept;
      read_lane<V>(spare(), lane, n, batch_.values + indices[lane] * n);
    });
    for_each_lane<V>(failed, kLanes<V>, [&](size_t lane) {
      ++outcome_.unconverged;
      outcome_.unsolved.push_back(indices[lane]);
    });
    if constexpr (!kIsDouble<V>) {
      for_each_lane<V>(AndNot(failed, doubtful), kLanes<V>, [&](size_t lane) {
        if (is_graded({batch_.matrices + indices[lane] * n * n, n * n}))
          outcome_.unsolved.push_back(indices[lane]);
      });
    }
  }

  template <bool Symmetric>
  HWY_INLINE void sweep_in_place(const Grid<V> a, V scale, Mask<V> lanes, size_t first) {
    size_t indices[kLanes<V>];
    std::iota(indices, indices + kLanes<V>, first);
    sweep_lanes<Symmetric>(a, scale, lanes, indices);
  }

  HWY_NOINLINE void put_aside(const Grid<V> a, V scale, Mask<V> lanes, size_t first) {
    waiting_.resize(Grid<V>::size(a.order) * kLanes<V>);
    alignas(64) T scales[kLanes<V>];
    store(scale, scales);
    for_each_lane<V>(lanes, kLanes<V>, [&](size_t lane) HWY_ATTR {
      for (size_t i = 0; i < waiting_.size(); i += kLanes<V>)
        waiting_[i + waiting_count_] = storage_[i + lane];
      waiting_scales_[waiting_count_] = scales[lane];
      waiting_indices_[waiting_count_] = first + lane;
      if (++waiting_count_ == kLanes<V>) solve_waiting();
    });
  }

  HWY_INLINE void solve_waiting() {
    sweep_lanes<false>(Grid<V>(waiting_.data(), batch_.order), load<V>(waiting_scales_),
                       first_lanes<V>(std::exchange(waiting_count_, 0)), waiting_indices_);
  }

  alignas(64) T waiting_scales_[kLanes<V>]{};
  size_t waiting_indices_[kLanes<V>];
  size_t waiting_count_ = 0;
  Aligned<T> waiting_;
  Aligned<T> copy_;  // of the matrices, as they were before the QR iteration
  T* storage_ = nullptr;
  LaneBatch<T>& batch_;
  LaneOutcome& outcome_;
};

template <class T>
HWY_INLINE LaneOutcome solve_shares(LaneBatch<T>& batch) {
  using V = hn::Vec<hn::CappedTag<T, 64 / sizeof(T)>>;
  constexpr bool kHasPairs = kLanes<V> * sizeof(T) >= 16;
  LaneOutcome outcome;
  LaneSolver<V> singles(batch, outcome);
  LaneSolver<std::conditional_t<kHasPairs, Two<V>, V>> pairs(batch, outcome);
  for (size_t end = 0; end < batch.count;) {
    const size_t first = std::min(batch.taken.fetch_add(batch.share), batch.count);
    end = std::min(first + batch.share, batch.count);
    size_t paired = first;
    if constexpr (kHasPairs) {
      if (batch.order <= kLargestSmall) paired = end - (end - first) % kLanes<Two<V>>;
      pairs.solve(first, paired);
    }
    singles.solve(paired, end);
  }
  pairs.finish();
  singles.finish();
  return outcome;
}

LaneOutcome solve_doubles(LaneBatch<double>& batch) { return solve_shares(batch); }
LaneOutcome solve_floats(LaneBatch<float>& batch) { return solve_shares(batch); }
size_t vector_bytes() { return 8 * hn::MaxLanes(hn::CappedTag<double, 8>()); }

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qkspec::eig {

HWY_EXPORT(solve_doubles);
HWY_EXPORT(solve_floats);
HWY_EXPORT(vector_bytes);

LaneOutcome solve_lanes(LaneBatch<double>& batch) {
  return HWY_DYNAMIC_DISPATCH(solve_doubles)(batch);
}
LaneOutcome solve_lanes(LaneBatch<float>& batch) {
  return HWY_DYNAMIC_DISPATCH(solve_floats)(batch);
}
std::size_t vector_bytes() { return HWY_DYNAMIC_DISPATCH(vector_bytes)(); }

}  // namespace qkspec::eig
#endif
