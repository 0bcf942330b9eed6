// Hyman's recurrence for det(z − H): solve all rows of (z − H)·x = 0 but the first, from the bottom
// up, and see what the first leaves over. The result is exact for a matrix whose entries are each
// within a few rounding errors of H's. A zero on the subdiagonal makes it infinite or NaN.
#if defined(QKSPEC_EIG_HYMAN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_EIG_HYMAN_INL
#undef QKSPEC_EIG_HYMAN_INL
#else
#define QKSPEC_EIG_HYMAN_INL
#endif

#include "qk/eig/hyman_each_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

/// The determinant as a monic polynomial in y = (z − centre)/radius, which keeps it within range.
template <class V>
class Determinant {
 public:
  /// An entry of x is this many vectors, which go through the recurrence together.
  static constexpr size_t kWidth = (kHas32Registers ? 8 : 4) / Lanes<V>::kVectors;

  HWY_INLINE Determinant(const Grid<V> h, Scratch<V>& scratch)
      : h_(h),
        seed_(seed_for(h.order)),
        divisors_(scratch.take(h.order)),
        x_(scratch.take((h.order + 1) * kWidth)),
        each_(h.order, scratch) {
    const size_t n = h.order;
    // The reduction leaves outlying eigenvalues in the first rows. The centre is that of the rest,
    // since an error in it harms the coefficients exponentially.
    const size_t middle = n / 2;
    V off_diagonal = zero<V>();
    V bulk = zero<V>();
    for (size_t i = 0; i < n; ++i) {
      V row = h(i + 1, i) * h(i + 1, i);
      for (size_t j = i + 1; j < n; ++j) row = MulAdd(h(i, j), h(i, j), row);
      off_diagonal = off_diagonal + row;
      trace = trace + h(i, i);
      if (i >= middle) bulk = bulk + h(i, i);
      squares = squares + MulAdd(h(i, i), h(i, i), row);
      square_trace =
          square_trace + MulAdd(h(i, i + 1) + h(i, i + 1), h(i + 1, i), h(i, i) * h(i, i));
    }
    centre = bulk * splat<V>(1 / static_cast<double>(n - middle));
    V spread = off_diagonal;
    for (size_t i = 0; i < n; ++i) spread = MulAdd(h(i, i) - centre, h(i, i) - centre, spread);
    // Between the geometric mean and the largest of the moduli, if they fill a disc.
    radius = Sqrt(splat<V>(0.6 / static_cast<double>(n)) * spread);
    inverse_radius = splat<V>(1) / radius;
    V product = splat<V>(1);
    for (size_t i = 1; i < n; ++i) {
      divisors_.set(i, splat<V>(1) / h(i, i - 1));
      product = product * (h(i, i - 1) * inverse_radius);
      product = IfThenElseZero(Abs(product) > splat<V>(kLeastProduct<V>), product);
    }
    divisors_.set(0, product * inverse_radius * splat<V>(1 / seed_));
    if constexpr (Lanes<V>::kVectors == 1) {
      if (takes_each()) each_.copy(h, divisors_);
    }
  }

  /// False where the subdiagonal is zero, or so small that the results mean nothing.
  [[nodiscard]] HWY_INLINE auto usable() const { return Abs(divisors_[0]) > zero<V>(); }

  /// Writes the order + 1 coefficients, lowest first, and may write kWidth zeros after them.
  void coefficients(const Row<V> to, const Row<V> carried) const {
    const size_t n = h_.order;
    for (size_t i = 0; i < n; ++i) carried.set(i, zero<V>());
    V seed = splat<V>(seed_);
    // An entry of x is a polynomial, of which each round finds the next kWidth coefficients.
    for (size_t done = 0; done < n; done += kWidth) {
      const size_t rows = n - done;
      if (done > 0) seed = radius * carried[rows] * divisors_[rows];
      for (size_t c = 0; c < kWidth; ++c) x_.set(rows * kWidth + c, c == 0 ? seed : zero<V>());
      recur(rows, [&](size_t i, const Row<V> x, size_t c) HWY_ATTR {
        return MulAdd(radius, c == 0 ? carried[i] : x[c - 1], centre * x[c]);
      });
      for (size_t i = 0; i < rows; ++i) carried.set(i, x_[(i + 2) * kWidth - 1]);
      for (size_t c = 0; c < kWidth; ++c) to.set(done + c, x_[c]);
    }
    to.set(n, splat<V>(1));
  }

  /// Its values at kWidth/2 complex z. Both hold real and imaginary parts in turn.
  [[nodiscard]] Row<V> at(const Row<V> z) const {
    for (size_t c = 0; c < kWidth; ++c)
      x_.set(h_.order * kWidth + c, splat<V>(c % 2 == 0 ? seed_ : 0));
    recur(h_.order, [&](size_t, const Row<V> x, size_t c) HWY_ATTR {
      return c % 2 == 0 ? NegMulAdd(z[c + 1], x[c + 1], z[c] * x[c])
                        : MulAdd(z[c], x[c - 1], z[c - 1] * x[c]);
    });
    return x_;
  }

  /// Whether to call at_each() instead of at().
  [[nodiscard]] bool takes_each() const { return EachDeterminant<V>::suits(h_.order); }

  /// Writes its value at each root that is `open`.
  void at_each(const Roots<V>& roots, const Row<V> open, const Row<V> values) const {
    if constexpr (Lanes<V>::kVectors == 1) each_.at(roots, open, seed_, values);
  }

  V trace = zero<V>();
  V square_trace = zero<V>();  // of H²
  V squares = zero<V>();       // of the entries
  V centre;
  V radius;
  V inverse_radius;

 private:
  // x grows on its way up, by about a bit a row, so it starts small. It starts no smaller than it
  // must, since what underflows is an error in the last column of 1/seed times the least subnormal.
  static double seed_for(size_t order) {
    if (kIsDouble<V>) return 0x1p-500;
    return order <= 16 ? 0x1p-30 : order <= 40 ? 0x1p-60 : 0x1p-100;
  }

  // Solves the rows end − Rows … end − 1 of the leading block of this order. Entry j of x is kept
  // in place j + 1, and what the first row leaves in place 0.
  template <size_t Rows, class TimesZ>
  HWY_INLINE void solve_rows(size_t order, size_t end, TimesZ times_z) const {
    V sums[Rows * kWidth];
#pragma GCC unroll 24
    for (V& sum : sums) sum = zero<V>();
    const auto take_column = [&](size_t j, size_t first_row) HWY_ATTR {
#pragma GCC unroll 8
      for (size_t c = 0; c < kWidth; ++c) {
        const V x = x_[(j + 1) * kWidth + c];
#pragma GCC unroll 3
        for (size_t r = 0; r < Rows; ++r) {
          if (r >= first_row)
            sums[r * kWidth + c] = MulAdd(h_(end - 1 - r, j), x, sums[r * kWidth + c]);
        }
      }
    };
    if (Lanes<V>::kVectors == 1 && order > end + kLargestSmall) {
      for (size_t j = end; j < order; ++j) take_column(j, 0);  // as the cache fetches ahead
    } else {
      for (size_t j = order; j-- > end;) take_column(j, 0);  // the newest x is needed last
    }
#pragma GCC unroll 3
    for (size_t r = 0; r < Rows; ++r) {
      const size_t i = end - 1 - r;
      take_column(i, r);
      const V divisor = divisors_[i];
#pragma GCC unroll 8
      for (size_t c = 0; c < kWidth; ++c)
        x_.set(i * kWidth + c,
               (times_z(i, x_.from((i + 1) * kWidth), c) - sums[r * kWidth + c]) * divisor);
    }
  }

  template <class TimesZ>
  HWY_INLINE void recur(size_t order, TimesZ times_z) const {
    constexpr size_t kRows = Lanes<V>::kVectors > 1 ? 1 : 3;
    size_t end = order;
    for (; end % kRows != 0; --end) solve_rows<1>(order, end, times_z);
    for (; end > 0; end -= kRows) solve_rows<kRows>(order, end, times_z);
  }

  Grid<V> h_;
  double seed_;
  Row<V> divisors_;  // of each row; the first row's makes the polynomial monic
  Row<V> x_;
  EachDeterminant<V> each_;
};

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
