// Balancing and Hessenberg reduction.
#if defined(QKSPEC_EIG_REDUCE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_EIG_REDUCE_INL
#undef QKSPEC_EIG_REDUCE_INL
#else
#define QKSPEC_EIG_REDUCE_INL
#endif

#include <utility>

#include "qk/eig/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

/// In `lanes`, scales each row and its column by reciprocal powers of two until their norms are
/// alike. The norms include the diagonal, which stops balancing from harming the backward error
/// (James, Langou and Lowery, 2014). A lane that a whole pass leaves alone stays as it is in every
/// later pass.
template <class V>
HWY_INLINE void balance(const Grid<V> a, Mask<V> lanes) {
  constexpr size_t kMostPasses = 100;
  for (size_t step = 0, i = 0, calm = 0; calm < a.order && step < kMostPasses * a.order;
       ++step, ++calm, i = i + 1 == a.order ? 0 : i + 1) {
    V row = zero<V>();
    V column = zero<V>();
    for (size_t j = 0; j < a.order; ++j) {
      row = MulAdd(a(i, j), a(i, j), row);
      column = MulAdd(a(j, i), a(j, i), column);
    }
    const V least = Min(row, column);
    const auto uneven =
        And(lanes, And(least > splat<V>(kTinySquare<V>), Max(row, column) > splat<V>(4) * least));
    if (!any<V>(uneven)) continue;
    const V f = Lanes<V>::near_fourth_root(IfThenElse(uneven, row / column, splat<V>(1)));
    const V inverse = Lanes<V>::normaliser(f);
    const auto gains = column * f * f + row * inverse * inverse < splat<V>(0.9) * (column + row);
    if (!any<V>(gains)) continue;
    calm = SIZE_MAX;
    const V up = IfThenElse(gains, f, splat<V>(1));
    const V down = IfThenElse(gains, inverse, splat<V>(1));
    for (size_t j = 0; j < a.order; ++j) {
      store(a(i, j) * down, a.at(i, j));
      store(a(j, i) * up, a.at(j, i));
    }
  }
}

// Zeroes column k below its subdiagonal, and writes the v whose I − v·vᵀ does so.
template <class V>
HWY_INLINE void reflect_column(const Grid<V> a, size_t k, RealOf<V>* v) {
  V tail = zero<V>();
  for (size_t i = k + 2; i < a.order; ++i) tail = MulAdd(a(i, k), a(i, k), tail);
  const auto needed = tail > splat<V>(kTinySquare<V>);
  const V head = a(k + 1, k);
  const V norm = with_sign_of(Sqrt(MulAdd(head, head, tail)), head);
  const V scale = IfThenElseZero(needed, splat<V>(1) / Sqrt(norm * (norm + head)));
  store((head + norm) * scale, v + (k + 1) * kLanes<V>);
  store(IfThenElse(needed, Neg(norm), head), a.at(k + 1, k));
  for (size_t i = k + 2; i < a.order; ++i) {
    store(a(i, k) * scale, v + i * kLanes<V>);
    store(zero<V>(), a.at(i, k));
  }
}

// Applies I − v·vᵀ to the last `Length` rows and columns from both sides.
template <size_t Length, class V>
HWY_INLINE void reflect_last(const Grid<V> a, const Row<V> v) {
  const size_t first = a.order - Length;
  V u[Length];
#pragma GCC unroll 16
  for (size_t i = 0; i < Length; ++i) u[i] = v[first + i];
  const auto reflect = [&](RealOf<V>* line, size_t step) HWY_ATTR {
    V overlap = u[0] * load<V>(line);
#pragma GCC unroll 16
    for (size_t i = 1; i < Length; ++i) overlap = MulAdd(u[i], load<V>(line + i * step), overlap);
#pragma GCC unroll 16
    for (size_t i = 0; i < Length; ++i)
      store(NegMulAdd(u[i], overlap, load<V>(line + i * step)), line + i * step);
  };
#pragma GCC unroll 1
  for (size_t j = first; j < a.order; ++j) reflect(a.at(first, j), a.row);
  for (size_t i = 0; i < a.order; ++i) reflect(a.at(i, first), kLanes<V>);
}

/// Householder's reduction as the textbook has it, which is quickest while all is in the first
/// cache. The order is at most Length + 1.
template <size_t Length, class V>
HWY_INLINE void reduce_small(const Grid<V> a, RealOf<V>* v) {
  if (a.order > Length) {
    reflect_column(a, a.order - Length - 1, v);
    reflect_last<Length>(a, Row<V>{v});
  }
  if constexpr (Length > 2) reduce_small<Length - 1>(a, v);
}

// The similarity by I − v·vᵀ, as the update A − v·wᵀ − y·vᵀ.
template <class T>
struct Update {
  T* v;
  T* w;
  T* y;
};

// Applies `now` to some rows from column `first` on, and in the same pass gathers next.y = A·next.v
// and next.w = Aᵀ·next.v. Both v are zero in rows above the trailing block.
template <size_t Rows, bool Trailing, class V, class T>
HWY_INLINE void update_rows(const Grid<V> a, size_t top, size_t first, const Update<T> now,
                            const Update<T> next) {
  V v[Rows];
  V y[Rows];
  V next_v[Rows];
  V next_y[Rows];
#pragma GCC unroll 4
  for (size_t r = 0; r < Rows; ++r) {
    v[r] = load<V>(now.v + (top + r) * kLanes<V>);
    y[r] = load<V>(now.y + (top + r) * kLanes<V>);
    next_v[r] = load<V>(next.v + (top + r) * kLanes<V>);
    next_y[r] = zero<V>();
  }
  for (size_t j = first * kLanes<V>; j < a.order * kLanes<V>; j += kLanes<V>) {
    const V v_j = load<V>(now.v + j);
    const V w_j = load<V>(now.w + j);
    const V next_v_j = load<V>(next.v + j);
    V next_w_j = load<V>(next.w + j);
#pragma GCC unroll 4
    for (size_t r = 0; r < Rows; ++r) {
      T* entry = a.at(top + r, 0) + j;
      V x = NegMulAdd(y[r], v_j, load<V>(entry));
      if (Trailing) x = NegMulAdd(v[r], w_j, x);
      store(x, entry);
      next_y[r] = MulAdd(x, next_v_j, next_y[r]);
      if (Trailing) next_w_j = MulAdd(x, next_v[r], next_w_j);
    }
    if (Trailing) store(next_w_j, next.w + j);
  }
#pragma GCC unroll 4
  for (size_t r = 0; r < Rows; ++r) store(next_y[r], next.y + (top + r) * kLanes<V>);
}

/// The vectors of scratch space that the reduction and the sweeps may use.
constexpr size_t scratch_size(size_t order) { return 6 * ((order + 1) | 1); }

/// The same reduction with each step's update fused with the next step's products, so that the
/// matrix crosses the cache once a column and not three times.
template <class V>
HWY_NOINLINE void reduce_large(const Grid<V> a, RealOf<V>* scratch) {
  constexpr size_t kRows = kHas32Registers ? 4 : 2;
  constexpr size_t kStep = kLanes<V>;
  const size_t n = a.order;
  const size_t length = scratch_size(n) / 6 * kStep;
  std::fill_n(scratch, 6 * length, 0);
  Update<RealOf<V>> now{scratch, scratch + length, scratch + 2 * length};
  Update<RealOf<V>> next{scratch + 3 * length, scratch + 4 * length, scratch + 5 * length};
  for (size_t k = 0; k < n; ++k, std::swap(now, next)) {
    const V v_k = load<V>(now.v + k * kStep);
    const V w_k = load<V>(now.w + k * kStep);
    for (size_t i = 0; i < n; ++i) {
      const V x = NegMulAdd(load<V>(now.y + i * kStep), v_k, a(i, k));
      store(NegMulAdd(load<V>(now.v + i * kStep), w_k, x), a.at(i, k));
      store(zero<V>(), next.v + i * kStep);
      store(zero<V>(), next.w + i * kStep);
    }
    reflect_column(a, k, next.v);
    size_t i = 0;
    for (; i + kRows <= k; i += kRows) update_rows<kRows, false>(a, i, k + 1, now, next);
    for (; i + kRows <= n; i += kRows) update_rows<kRows, true>(a, i, k + 1, now, next);
    for (; i < n; ++i) update_rows<1, true>(a, i, k + 1, now, next);

    V overlap = zero<V>();
    for (size_t j = (k + 1) * kStep; j < n * kStep; j += kStep)
      overlap = MulAdd(load<V>(next.v + j), load<V>(next.y + j), overlap);
    for (size_t j = (k + 1) * kStep; j < n * kStep; j += kStep)
      store(NegMulAdd(overlap, load<V>(next.v + j), load<V>(next.w + j)), next.w + j);
  }
}

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
