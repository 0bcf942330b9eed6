// Matrices into lanes, and eigenvalues out of them.
#if defined(QKSPEC_EIG_INTERLEAVE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_EIG_INTERLEAVE_INL
#undef QKSPEC_EIG_INTERLEAVE_INL
#else
#define QKSPEC_EIG_INTERLEAVE_INL
#endif

#include "qk/eig/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

/// Copies up to one matrix a lane. The lanes beyond `count` repeat the last.
template <class V>
HWY_INLINE void interleave(const Grid<V> a, const RealOf<V>* matrices, size_t count) {
  const size_t n = a.order;
  for (size_t i = 0; i < n; ++i) {
    for (size_t lane = 0; lane < kLanes<V>; ++lane) {
      const RealOf<V>* from = matrices + (std::min(lane, count - 1) * n + i) * n;
      RealOf<V>* to = a.at(i, 0) + lane;
#pragma GCC unroll 4
      for (size_t j = 0; j < n; ++j) to[j * kLanes<V>] = from[j];
    }
  }
}

template <class V>
struct Screening {
  V scale;  // a power of two; 0 in a lane that was emptied, since lanes cannot solve its matrix
  bool has_zeros;
};

/// Scales each matrix so that its largest entry is from 1 to 2.
template <class V>
HWY_INLINE Screening<V> normalise(const Grid<V> a) {
  using Limits = std::numeric_limits<RealOf<V>>;
  const V huge = splat<V>(Limits::max() / 4);
  V largest = zero<V>();
  V smallest = huge;    // but for zeros
  V total = zero<V>();  // which a NaN cannot escape
  auto zeros = total > total;
  for (size_t i = 0; i < a.order; ++i) {
    for (size_t j = 0; j < a.order; ++j) {
      const V x = Abs(a(i, j));
      largest = Max(largest, x);
      smallest = Min(smallest, IfThenElse(x == zero<V>(), huge, x));
      total = total + x;
      zeros = Or(zeros, x == zero<V>());
    }
  }
  largest = IfThenElse(largest == zero<V>(), splat<V>(1), largest);
  V scale = Lanes<V>::normaliser(largest);
  const auto usable =
      And(And(And(largest<huge, total> splat<V>(-1)), largest > splat<V>(Limits::min())),
          smallest * scale > splat<V>(kWidestRange<V>));
  scale = IfThenElseZero(usable, scale);
  for (size_t i = 0; i < a.order; ++i) {
    for (size_t j = 0; j < a.order; ++j) store(IfThenElseZero(usable, a(i, j) * scale), a.at(i, j));
  }
  return {scale, any<V>(zeros)};
}

/// Applies isolate() to the lanes in which some row or column is zero off the diagonal.
template <class V>
HWY_NOINLINE void isolate_lanes(const Grid<V> a, RealOf<V>* scratch) {
  V least = splat<V>(1);
  for (size_t i = 0; i < a.order; ++i) {
    V row = zero<V>();
    V column = zero<V>();
    for (size_t j = 0; j < a.order; ++j) {
      if (j == i) continue;
      row = row + Abs(a(i, j));
      column = column + Abs(a(j, i));
    }
    least = Min(least, Min(row, column));
  }
  store(least, scratch);
  for (size_t lane = 0; lane < kLanes<V>; ++lane) {
    if (scratch[lane] == 0) isolate(a.at(0, 0) + lane, a.order, a.row, kLanes<V>);
  }
}

/// Solves the diagonal blocks of order 1 and 2, and undoes the scale.
template <class V>
HWY_INLINE void read_eigenvalues(const Grid<V> a, V scale, RealOf<V>* scratch,
                                 std::complex<RealOf<V>>* values, size_t count) {
  const size_t n = a.order;
  const V unscale = Lanes<V>::normaliser(scale);
  V second_re = a(0, 0);  // what row i gets unless it starts a block of two
  V second_im = zero<V>();
  for (size_t i = 0; i < n; ++i) {
    V re = second_re;
    V im = second_im;
    if (i + 1 < n) {
      const auto single = a(i + 1, i) == zero<V>();
      const V corner = a(i + 1, i + 1);
      const V half_gap = splat<V>(0.5) * (a(i, i) - corner);
      const V coupling = a(i, i + 1) * a(i + 1, i);
      const V discriminant = MulAdd(half_gap, half_gap, coupling);
      const V root = Sqrt(Abs(discriminant));
      const auto complex = discriminant < zero<V>();
      const V larger =
          half_gap + IfThenZeroElse(complex, with_sign_of(root, half_gap));  // no cancellation
      const V smaller = IfThenElse(complex, half_gap,
                                   IfThenZeroElse(larger == zero<V>(), Neg(coupling) / larger));
      re = IfThenElse(single, re, corner + larger);
      im = IfThenElse(single, im, IfThenElseZero(complex, root));
      second_re = IfThenElse(single, corner, corner + smaller);
      second_im = IfThenZeroElse(single, Neg(im));
    }
    // Adding 0 turns −0 into 0, whose sign is all that a neighbour could have changed.
    store(re * unscale + zero<V>(), scratch + 2 * i * kLanes<V>);
    store(im * unscale + zero<V>(), scratch + (2 * i + 1) * kLanes<V>);
  }
  for (size_t lane = 0; lane < count; ++lane) {
    for (size_t i = 0; i < n; ++i)
      values[lane * n + i] = {scratch[2 * i * kLanes<V> + lane],
                              scratch[(2 * i + 1) * kLanes<V> + lane]};
  }
}

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
