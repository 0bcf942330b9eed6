// The shifts of a sweep. They decide how fast it converges, and never how accurate it is.
#if defined(QKSPEC_EIG_SHIFTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_EIG_SHIFTS_INL
#undef QKSPEC_EIG_SHIFTS_INL
#else
#define QKSPEC_EIG_SHIFTS_INL
#endif

#include "qk/eig/sweep_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

// Each lane's lowest unreduced block of order 3 or more; both ends are −1 if it has none.
template <class V>
struct Blocks {
  V top;
  V bottom;
  size_t first;  // the rows that cover them all
  size_t last;
};

// Calls take(row, lanes) for each row at which some lanes have their `place`, going from `row` by
// `step`. The rows are few, so blending them costs less than gathering by lane would.
template <class V, class Take>
HWY_INLINE void for_each_place(V place, size_t row, size_t step, Take take) {
  for (auto left = place > splat<V>(-1); any<V>(left); row += step) {
    const auto here = place == splat_index<V>(row);
    if (Lanes<V>::kVectors > 1 || any<V>(here)) take(row, here);
    left = AndNot(here, left);
  }
}

// Moves a shift toward an eigenvalue of the block's last rows, by Newton's method on Hyman's
// recurrence for their determinant. A large block then needs a quarter fewer sweeps. The shift
// stays as it was unless the steps shrink, which they do not if they overflow.
template <class V>
HWY_NOINLINE void refine(const Grid<V> a, const Blocks<V>& blocks, V stalled, Complex<V>& shift) {
  constexpr size_t kRows = 12;
  constexpr int kSteps = 3;
  constexpr double kLeastOrder = 32;  // below which a sweep costs less than this does
  const auto large = And(blocks.bottom - blocks.top > splat<V>(kLeastOrder), stalled < splat<V>(7));
  if (!any<V>(large)) return;
  V h[kRows][kRows];
  for (size_t i = 0; i < kRows; ++i) {
    for (size_t j = i > 0 ? i - 1 : 0; j < kRows; ++j) h[i][j] = splat<V>(1);
  }
  for_each_place(IfThenElse(large, blocks.bottom, splat<V>(-1)), blocks.last, SIZE_MAX,
                 [&](size_t row, auto here) HWY_ATTR {
                   for (size_t i = 0; i < kRows; ++i) {
                     for (size_t j = i > 0 ? i - 1 : 0; j < kRows; ++j)
                       h[i][j] =
                           IfThenElse(here, a(row + 1 - kRows + i, row + 1 - kRows + j), h[i][j]);
                   }
                 });
  for (size_t i = 1; i < kRows; ++i) h[i][i - 1] = splat<V>(1) / h[i][i - 1];
  Complex<V> z = shift;
  V first = zero<V>();
  V last = first;
  for (int step = 0; step < kSteps; ++step) {
    Complex<V> x[kRows];  // the vector that all rows but the first annihilate, and its derivative
    Complex<V> slope[kRows];
    Complex<V> p{splat<V>(1), zero<V>()};
    Complex<V> q{zero<V>(), zero<V>()};
    for (size_t i = kRows; i-- > 0;) {
      x[i] = p;
      slope[i] = q;
      const Complex<V> turned = z.times(q);
      q = {turned.re + p.re, turned.im + p.im};
      p = z.times(p);
      for (size_t j = kRows; j-- > i;) {
        p = p.less(h[i][j], x[j]);
        q = q.less(h[i][j], slope[j]);
      }
      if (i == 0) break;
      p = p.times(h[i][i - 1]);
      q = q.times(h[i][i - 1]);
    }
    const V unit = Lanes<V>::normaliser(Abs(q.re) + Abs(q.im));
    q = q.times(unit);
    const Complex<V> move =
        p.times(unit).times({q.re, Neg(q.im)}).times(splat<V>(1) / MulAdd(q.re, q.re, q.im * q.im));
    z = {z.re - move.re, z.im - move.im};
    last = Abs(move.re) + Abs(move.im);
    if (step == 0) first = last;
  }
  const auto better = And(large, last + last < first);
  shift = {IfThenElse(better, z.re, shift.re), IfThenElse(better, Abs(z.im), shift.im)};
}

// The direction of the first column of (H − σ)(H − σ̄). σ is an eigenvalue of the block's last
// 2 × 2, the nearer to its corner if they are real. Every tenth sweep without a deflation takes an
// ad hoc σ instead, from the bottom and the top in turn, to break a stall.
template <class V>
HWY_INLINE Triple<V> first_column(const Grid<V> a, const Blocks<V>& blocks, V stalled) {
  V h00 = zero<V>();
  V h01 = h00;
  V h10 = h00;
  V h11 = h00;
  V h21 = h00;
  for_each_place(blocks.top, blocks.first, 1, [&](size_t k, auto here) HWY_ATTR {
    h00 = IfThenElse(here, a(k, k), h00);
    h01 = IfThenElse(here, a(k, k + 1), h01);
    h10 = IfThenElse(here, a(k + 1, k), h10);
    h11 = IfThenElse(here, a(k + 1, k + 1), h11);
    h21 = IfThenElse(here, a(k + 2, k + 1), h21);
  });
  V corner = zero<V>();
  V above = corner;
  V below = corner;
  V before = corner;
  for_each_place(blocks.bottom, blocks.last, SIZE_MAX, [&](size_t k, auto here) HWY_ATTR {
    corner = IfThenElse(here, a(k, k), corner);
    above = IfThenElse(here, a(k - 1, k), above);
    below = IfThenElse(here, a(k, k - 1), below);
    before = IfThenElse(here, a(k - 1, k - 1), before);
  });
  const V half_gap = splat<V>(0.5) * (before - corner);
  const V discriminant = MulAdd(half_gap, half_gap, above * below);
  const V root = Sqrt(Abs(discriminant));
  const auto complex = discriminant < zero<V>();
  const V divisor = half_gap + with_sign_of(root, half_gap);
  const V move = IfThenZeroElse(divisor == zero<V>(), above * below / divisor);
  Complex<V> shift{IfThenElse(complex, corner + half_gap, corner - move),
                   IfThenElseZero(complex, root)};
  if constexpr (Lanes<V>::kVectors == 1) refine(a, blocks, stalled, shift);

  if (any<V>(stalled > splat<V>(9))) {
    const V tens = stalled / splat<V>(10);
    const auto exceptional = tens == Floor(tens);
    const auto from_bottom = tens == splat<V>(2) * Floor(tens * splat<V>(0.5));
    V size = Abs(h10) + Abs(h21);
    for_each_place(blocks.bottom, blocks.last, SIZE_MAX, [&](size_t k, auto here) HWY_ATTR {
      size = IfThenElse(And(here, from_bottom), Abs(below) + Abs(a(k - 1, k - 2)), size);
    });
    shift = {
        IfThenElse(exceptional, MulAdd(splat<V>(0.75), size, IfThenElse(from_bottom, corner, h00)),
                   shift.re),
        IfThenElse(exceptional, splat<V>(0.6614378277661477) * size, shift.im)};  // √7/4
  }

  const V least = splat<V>(kTinySquare<V>);
  const V offset = h00 - shift.re;
  const V scale = Lanes<V>::normaliser(Max(Abs(offset) + shift.im + Abs(h10), least));
  const V lead = h10 * scale;
  const Triple<V> column{
      MulAdd(lead, h01, MulAdd(offset, offset * scale, shift.im * (shift.im * scale))),
      lead * (offset + (h11 - shift.re)), lead * h21};
  const V unit = Lanes<V>::normaliser(Max(Abs(column.x) + Abs(column.y) + Abs(column.z), least));
  return {column.x * unit, column.y * unit, column.z * unit};
}

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
