// The QR sweep for symmetric matrices, which the reduction leaves tridiagonal.
#if defined(QKSPEC_EIG_TRIDIAGONAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_EIG_TRIDIAGONAL_INL
#undef QKSPEC_EIG_TRIDIAGONAL_INL
#else
#define QKSPEC_EIG_TRIDIAGONAL_INL
#endif

#include "qk/eig/shifts_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

/// The lanes whose matrix equals its transpose exactly.
template <class V>
HWY_INLINE Mask<V> symmetric_lanes(const Grid<V> a, Mask<V> lanes) {
  for (size_t i = 1; i < a.order && any<V>(lanes); ++i) {
    for (size_t j = 0; j < i; ++j) lanes = And(lanes, a(i, j) == a(j, i));
  }
  return lanes;
}

/// In `lanes`, makes the superdiagonal the subdiagonal's twin, as it is but for rounding.
template <class V>
HWY_INLINE void mirror_subdiagonal(const Grid<V> a, Mask<V> lanes, size_t last) {
  for (size_t k = 1; k <= last; ++k)
    store(IfThenElse(lanes, a(k, k - 1), a(k - 1, k)), a.at(k - 1, k));
}

/// Chases one bulge down each lane's block by Givens rotations, with Wilkinson's shift. It reads
/// and writes only the diagonal and the subdiagonal.
template <class V>
HWY_INLINE void sweep_tridiagonal(const Grid<V> a, const Blocks<V>& blocks) {
  V corner = zero<V>();
  V before = corner;
  V beside = corner;
  for_each_place(blocks.bottom, blocks.last, SIZE_MAX, [&](size_t k, auto here) HWY_ATTR {
    corner = IfThenElse(here, a(k, k), corner);
    before = IfThenElse(here, a(k - 1, k - 1), before);
    beside = IfThenElse(here, a(k, k - 1), beside);
  });
  const V half_gap = splat<V>(0.5) * (before - corner);
  const V root = Sqrt(MulAdd(half_gap, half_gap, beside * beside));
  const V shift = corner - beside * beside / (half_gap + with_sign_of(root, half_gap));

  V diagonal = a(blocks.first, blocks.first);
  V below = a(blocks.first + 1, blocks.first);
  V left = load<V>(a.at(blocks.first, blocks.first) - kLanes<V>);
  V bulge = zero<V>();
  for (size_t k = blocks.first; k < blocks.last; ++k) {
    const auto starts = blocks.top == splat_index<V>(k);
    const V x = IfThenElse(starts, diagonal - shift, left);
    const V z = IfThenElse(starts, below, bulge);
    const auto turns = z * z > splat<V>(kTinySquare<V>);
    const V norm = Sqrt(MulAdd(x, x, z * z));
    const V c = IfThenElse(turns, x / norm, splat<V>(1));
    const V s = IfThenElseZero(turns, z / norm);
    store(IfThenElse(AndNot(starts, turns), norm, left), a.at(k, k) - kLanes<V>);
    const V next = a(k + 1, k + 1);
    // Rows and then columns. A shorter form would lose a small entry that swaps with a large one.
    const Two<V> upper{MulAdd(c, diagonal, s * below), MulAdd(c, below, s * next)};
    const Two<V> lower{NegMulAdd(s, diagonal, c * below), NegMulAdd(s, below, c * next)};
    store(MulAdd(c, upper.low, s * upper.high), a.at(k, k));
    left = MulAdd(c, lower.low, s * lower.high);
    diagonal = NegMulAdd(s, lower.low, c * lower.high);
    bulge = s * a(k + 2, k + 1);
    below = c * a(k + 2, k + 1);
  }
  store(diagonal, a.at(blocks.last, blocks.last));
  store(left, a.at(blocks.last, blocks.last - 1));
}

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
