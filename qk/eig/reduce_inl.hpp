// Balancing and Hessenberg reduction.
#if defined(QKSPEC_EIG_REDUCE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_EIG_REDUCE_INL
#undef QKSPEC_EIG_REDUCE_INL
#else
#define QKSPEC_EIG_REDUCE_INL
#endif

#include "qk/eig/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

/// In `lanes`, scales each row and its column by reciprocal powers of two until their norms are
/// alike. The norms include the diagonal, which stops balancing from harming the backward error
/// (James, Langou and Lowery, 2014). A lane that a whole pass leaves alone stays as it is in every
/// later pass. The whole is then scaled up again, and the new `scale` is returned.
template <class V>
HWY_INLINE V balance(const Grid<V> a, Mask<V> lanes, V scale) {
  constexpr size_t kMostPasses = 100;
  V largest = zero<V>();  // of the rows' squared norms
  bool changed = true;
  for (size_t pass = 0; pass < kMostPasses && std::exchange(changed, false); ++pass) {
    largest = zero<V>();
    for (size_t i = 0; i < a.order; ++i) {
      const V row = sum_of<V>(
          0, a.order, [&](size_t j, V sum) HWY_ATTR { return MulAdd(a(i, j), a(i, j), sum); });
      const V column = sum_of<V>(
          0, a.order, [&](size_t j, V sum) HWY_ATTR { return MulAdd(a(j, i), a(j, i), sum); });
      largest = Max(largest, row);
      const V least = Min(row, column);
      const auto uneven =
          And(lanes, And(least > splat<V>(kTinySquare<V>), Max(row, column) > splat<V>(4) * least));
      if (!any<V>(uneven)) continue;
      const V f = Lanes<V>::near_fourth_root(IfThenElse(uneven, row / column, splat<V>(1)));
      const V inverse = Lanes<V>::normaliser(f);
      const auto gains = column * f * f + row * inverse * inverse < splat<V>(0.9) * (column + row);
      if (!any<V>(gains)) continue;
      changed = true;
      const V up = IfThenElse(gains, f, splat<V>(1));
      const V down = IfThenElse(gains, inverse, splat<V>(1));
      for (size_t j = 0; j < a.order; ++j) {
        store(a(i, j) * down, a.at(i, j));
        store(a(j, i) * up, a.at(j, i));
      }
    }
  }
  const auto shrunk = And(lanes, largest < splat<V>(0x1p-12));
  if (!any<V>(shrunk)) return scale;
  // The scale must keep a normal reciprocal.
  largest = Max(Sqrt(largest), scale * splat<V>(std::numeric_limits<RealOf<V>>::min()));
  const V up = IfThenElse(shrunk, Lanes<V>::normaliser(largest), splat<V>(1));
  for (size_t i = 0; i < a.order; ++i) {
    for (size_t j = 0; j < a.order; ++j) store(a(i, j) * up, a.at(i, j));
  }
  return scale * up;
}

// Zeroes column k below its subdiagonal, and writes the v whose I − v·vᵀ does so.
template <class V>
HWY_INLINE void reflect_column(const Grid<V> a, size_t k, RealOf<V>* v) {
  const V tail = sum_of<V>(k + 2, a.order,
                           [&](size_t i, V sum) HWY_ATTR { return MulAdd(a(i, k), a(i, k), sum); });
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

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
