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

// The power of two nearest the fourth root of a positive x, read from its exponent.
HWY_INLINE Vec power_near_fourth_root(Vec x) {
  const hn::RebindToUnsigned<decltype(kD)> bits;
  const auto exponent = hn::ShiftRight<52>(hn::BitCast(bits, x)) + hn::Set(bits, 3 * 1023 + 2);
  return hn::BitCast(kD, hn::ShiftLeft<52>(hn::ShiftRight<2>(exponent)));
}

/// Scales each row and its column by reciprocal powers of two until their norms are alike. The
/// norms include the diagonal, which stops balancing from harming the backward error (James, Langou
/// and Lowery, 2014). A lane that a whole pass leaves alone stays as it is in every later pass.
HWY_NOINLINE inline void balance(const Grid a) {
  constexpr int kMostPasses = 100;
  bool changed = true;
  for (int pass = 0; changed && pass < kMostPasses; ++pass) {
    changed = false;
    for (size_t i = 0; i < a.order; ++i) {
      Vec row = zero();
      Vec column = zero();
      for (size_t j = 0; j < a.order; ++j) {
        row = hn::MulAdd(a(i, j), a(i, j), row);
        column = hn::MulAdd(a(j, i), a(j, i), column);
      }
      const auto usable = hn::Min(row, column) > splat(kTinySquare);
      const Vec f = power_near_fourth_root(hn::IfThenElse(usable, row / column, splat(1)));
      const auto gains = column * f * f + row / (f * f) < splat(0.9) * (column + row);
      if (hn::AllFalse(kD, gains)) continue;
      changed = true;
      const Vec up = hn::IfThenElse(gains, f, splat(1));
      const Vec down = splat(1) / up;
      for (size_t j = 0; j < a.order; ++j) {
        store(a(i, j) * down, a.at(i, j));
        store(a(j, i) * up, a.at(j, i));
      }
    }
  }
}

// The similarity by I − v·vᵀ, as the update A − v·wᵀ − y·vᵀ.
struct Update {
  double* v;
  double* w;
  double* y;
};

// Applies `now` to some rows from column `first` on, and in the same pass gathers next.y = A·next.v
// and next.w = Aᵀ·next.v. Both v are zero in rows above the trailing block.
template <size_t Rows, bool Trailing>
HWY_INLINE void update_rows(const Grid a, size_t top, size_t first, const Update now,
                            const Update next) {
  Vec v[Rows];
  Vec y[Rows];
  Vec next_v[Rows];
  Vec next_y[Rows];
#pragma GCC unroll 4
  for (size_t r = 0; r < Rows; ++r) {
    v[r] = load(now.v + (top + r) * kLanes);
    y[r] = load(now.y + (top + r) * kLanes);
    next_v[r] = load(next.v + (top + r) * kLanes);
    next_y[r] = zero();
  }
  for (size_t j = first * kLanes; j < a.order * kLanes; j += kLanes) {
    const Vec v_j = load(now.v + j);
    const Vec w_j = load(now.w + j);
    const Vec next_v_j = load(next.v + j);
    Vec next_w_j = load(next.w + j);
#pragma GCC unroll 4
    for (size_t r = 0; r < Rows; ++r) {
      double* entry = a.at(top + r, 0) + j;
      Vec x = hn::NegMulAdd(y[r], v_j, load(entry));
      if (Trailing) x = hn::NegMulAdd(v[r], w_j, x);
      store(x, entry);
      next_y[r] = hn::MulAdd(x, next_v_j, next_y[r]);
      if (Trailing) next_w_j = hn::MulAdd(x, next_v[r], next_w_j);
    }
    if (Trailing) store(next_w_j, next.w + j);
  }
#pragma GCC unroll 4
  for (size_t r = 0; r < Rows; ++r) store(next_y[r], next.y + (top + r) * kLanes);
}

// Zeroes column k below its subdiagonal, and writes the v that does so.
HWY_INLINE void reflect_column(const Grid a, size_t k, double* v) {
  Vec tail = zero();
  for (size_t i = k + 2; i < a.order; ++i) tail = hn::MulAdd(a(i, k), a(i, k), tail);
  const auto needed = tail > splat(kTinySquare);
  const Vec head = a(k + 1, k);
  const Vec norm = with_sign_of(hn::Sqrt(hn::MulAdd(head, head, tail)), head);
  const Vec scale = hn::IfThenElseZero(needed, splat(1) / hn::Sqrt(norm * (norm + head)));
  store((head + norm) * scale, v + (k + 1) * kLanes);
  store(hn::IfThenElse(needed, hn::Neg(norm), head), a.at(k + 1, k));
  for (size_t i = k + 2; i < a.order; ++i) {
    store(a(i, k) * scale, v + i * kLanes);
    store(zero(), a.at(i, k));
  }
}

/// Householder's reduction. Each step's update is fused with the next step's products, so the
/// matrix crosses the cache once a column and not three times.
HWY_NOINLINE inline void reduce_to_hessenberg(const Grid a) {
  constexpr size_t kRows = kHas32Registers ? 4 : 2;
  const size_t n = a.order;
  const size_t length = ((n + 1) | 1) * kLanes;
  Aligned<double> scratch(6 * length);
  Update now{scratch.data(), &scratch[length], &scratch[2 * length]};
  Update next{&scratch[3 * length], &scratch[4 * length], &scratch[5 * length]};
  for (size_t k = 0; k < n; ++k, std::swap(now, next)) {
    const Vec v_k = load(now.v + k * kLanes);
    const Vec w_k = load(now.w + k * kLanes);
    for (size_t i = 0; i < n; ++i) {
      const Vec x = hn::NegMulAdd(load(now.y + i * kLanes), v_k, a(i, k));
      store(hn::NegMulAdd(load(now.v + i * kLanes), w_k, x), a.at(i, k));
      store(zero(), next.v + i * kLanes);
      store(zero(), next.w + i * kLanes);
    }
    reflect_column(a, k, next.v);
    size_t i = 0;
    for (; i + kRows <= k; i += kRows) update_rows<kRows, false>(a, i, k + 1, now, next);
    for (; i + kRows <= n; i += kRows) update_rows<kRows, true>(a, i, k + 1, now, next);
    for (; i < n; ++i) update_rows<1, true>(a, i, k + 1, now, next);

    Vec overlap = zero();
    for (size_t j = (k + 1) * kLanes; j < n * kLanes; j += kLanes)
      overlap = hn::MulAdd(load(next.v + j), load(next.y + j), overlap);
    for (size_t j = (k + 1) * kLanes; j < n * kLanes; j += kLanes)
      store(hn::NegMulAdd(overlap, load(next.v + j), load(next.w + j)), next.w + j);
  }
}

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
