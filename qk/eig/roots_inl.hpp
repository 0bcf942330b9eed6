// Eigenvalues as roots of the determinant, for a fraction of the work of the QR iteration.
//
// A polynomial's coefficients can lose every digit of its roots, so they supply only guesses z.
// Weierstrass's correction of each, W = det(z − H) / ∏(z − other guesses), is then taken from the
// matrix itself. The determinant is ∏(λ − z)·(1 + Σ W/(λ − z)) whatever the guesses are. Call the
// sum of |W|/distance over the other guesses the crowding of z. If every crowding is small, then
// each z − W lies within about |W|·crowding of an eigenvalue of its own.
#if defined(QKSPEC_EIG_ROOTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_EIG_ROOTS_INL
#undef QKSPEC_EIG_ROOTS_INL
#else
#define QKSPEC_EIG_ROOTS_INL
#endif

#include "qk/eig/hyman_inl.hpp"
#include "qk/eig/laguerre_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

// The product, in radii, of the differences from root i to all the others, its conjugate among
// them; 0 if that underflows. Entry j of `factors` is the a, b and c for which (a·u + b)·u + c is
// that entry's share of the product, at u = z − its real part.
template <class V>
HWY_INLINE Complex<V> differences(const Roots<V>& roots, const Row<V> factors, size_t i,
                                  V inverse_radius) {
  const Complex<V> z = roots[i];
  Complex<V> product{IfThenZeroElse(roots.counts[i] > splat<V>(1), splat<V>(1)),
                     (z.im + z.im) * inverse_radius};
  V least = product.size();
  for (size_t j = 0; j < roots.size; ++j) {
    if (j == i) continue;
    const Complex<V> u{z.re - roots[j].re, z.im};
    const Complex<V> t{MulAdd(factors[3 * j], u.re, factors[3 * j + 1]), factors[3 * j] * u.im};
    product = product.times({NegMulAdd(t.im, u.im, MulAdd(t.re, u.re, factors[3 * j + 2])),
                             MulAdd(t.re, u.im, t.im * u.re)});
    least = Min(least, product.size());
  }
  return product.times(IfThenElseZero(least > splat<V>(kLeastProduct<V>), splat<V>(1)));
}

// Writes the W of each root of `lanes`, and 0 elsewhere.
template <class V>
HWY_INLINE void find_corrections(const Determinant<V>& determinant, const Roots<V>& roots,
                                 Mask<V> lanes, const Roots<V>& corrections, Scratch<V> scratch) {
  constexpr size_t kTogether = Determinant<V>::kWidth / 2;
  const Row<V> factors = scratch.take(3 * roots.size);
  const V unit = determinant.inverse_radius;
  for (size_t j = 0; j < roots.size; ++j) {
    const V count = roots.counts[j];
    const V height = roots[j].im * unit;
    factors.set(3 * j, IfThenElseZero(count > splat<V>(1), unit * unit));
    factors.set(3 * j + 1, IfThenElseZero(count == splat<V>(1), unit));
    factors.set(3 * j + 2, IfThenElse(count == zero<V>(), splat<V>(1), height * height));
  }
  Row<V> values{};
  for (size_t i = 0; i < roots.size; ++i) {
    const size_t place = i % kTogether;
    if (place == 0) values = determinant.at(roots.places.from(2 * i));
    const Complex<V> product = differences(roots, factors, i, unit);
    const V scale = Lanes<V>::normaliser(product.size());
    const Complex<V> below = product.times(scale);
    const Complex<V> w = Complex<V>{values[2 * place], values[2 * place + 1]}
                             .times(scale)
                             .times({below.re, Neg(below.im)})
                             .times(determinant.radius / below.norm());
    corrections.set(i,
                    choose<V>(And(lanes, roots.counts[i] > zero<V>()), w, {zero<V>(), zero<V>()}));
  }
}

template <class V>
struct Correction {
  Mask<V> converging;
  Mask<V> enough;  // what is left is a rounding error of each eigenvalue
};

// Corrects the roots of `lanes` once.
template <class V>
HWY_NOINLINE Correction<V> correct(const Determinant<V>& determinant, const Roots<V>& roots,
                                   size_t order, Mask<V> lanes, Scratch<V> scratch) {
  const Roots<V> w{scratch.take(2 * roots.size), roots.counts, roots.size};
  find_corrections(determinant, roots, lanes, w, scratch);
  // A normaliser is at least the reciprocal, and costs no division.
  const Row<V> weights = scratch.take(roots.size);
  const Row<V> crowding = scratch.take(roots.size);
  for (size_t i = 0; i < roots.size; ++i) {
    const Complex<V> z = roots[i];
    const V weight = roots.counts[i] * w[i].size();
    V sum = IfThenElseZero(roots.counts[i] > splat<V>(1),
                           splat<V>(0.25) * weight * Lanes<V>::normaliser(Abs(z.im)));
    for (size_t j = 0; j < i; ++j) {
      const V nearness =
          Lanes<V>::normaliser(Max(Abs(z.re - roots[j].re), Abs(z.im - roots[j].im)));
      sum = MulAdd(weights[j], nearness, sum);
      crowding.set(j, MulAdd(weight, nearness, crowding[j]));
    }
    weights.set(i, weight);
    crowding.set(i, sum);
  }
  const V tolerance =
      splat<V>(std::numeric_limits<RealOf<V>>::epsilon() * std::sqrt(static_cast<double>(order)));
  constexpr double kHopeful = kIsDouble<V> ? 0.01 : 0.25;  // from which two more rounds will do
  Correction<V> result{lanes, lanes};                      // a NaN fails every comparison
  for (size_t i = 0; i < roots.size; ++i) {
    const Complex<V> z{roots[i].re - w[i].re, roots[i].im - w[i].im};
    roots.set(i, {z.re, Abs(z.im)});
    const auto close =
        w[i].size() * crowding[i] < MulAdd(tolerance, z.size(), splat<V>(kTinySquare<V>));
    result = {And(result.converging, crowding[i] < splat<V>(kHopeful)),
              And(result.enough, And(close, crowding[i] < splat<V>(0.25)))};
  }
  return result;
}

// Each root is exact for its own nearby matrix, where the QR iteration's share one. Ill-conditioned
// roots show the difference in their sum and their sum of squares, and are then not used.
template <class V>
HWY_INLINE Mask<V> keep_traces(const Determinant<V>& determinant, const Roots<V>& roots,
                               size_t order) {
  V sum = determinant.trace;
  V square_sum = determinant.square_trace;
  for (size_t i = 0; i < roots.size; ++i) {
    const Complex<V> z = roots[i];
    sum = NegMulAdd(roots.counts[i], z.re, sum);
    square_sum = NegMulAdd(roots.counts[i], NegMulAdd(z.im, z.im, z.re * z.re), square_sum);
  }
  const V tolerance =
      splat<V>(2 * std::numeric_limits<RealOf<V>>::epsilon()) * splat_index<V>(order);
  return And(sum * sum < tolerance * tolerance * determinant.squares,
             Abs(square_sum) < tolerance * determinant.squares);
}

/// The vectors of scratch space that the roots and the search for them take.
constexpr size_t roots_scratch_size(size_t order) { return 17 * (order + 1); }

/// Returns the lanes whose eigenvalues are now in `roots`. The Hessenberg matrices stay as they
/// are.
template <class V>
HWY_NOINLINE Mask<V> find_roots(const Grid<V> h, Roots<V>& roots, Scratch<V> scratch) {
  constexpr int kMostCorrections = 3;
  constexpr size_t kWidth = Determinant<V>::kWidth;
  const size_t n = h.order;
  const Determinant<V> determinant(h, scratch);
  auto open = determinant.usable();
  if (!any<V>(open)) return open;
  Scratch<V> rest = scratch;
  const Row<V> polynomial = rest.take(n + 1 + kWidth);
  polynomial.set(n + 1, zero<V>());
  determinant.coefficients(polynomial, rest.take(n));
  guess_roots(polynomial, n, roots, open);
  // Entries that stand for nothing are put far from the rest.
  for (size_t i = 0; i < roots.size; ++i) {
    roots.set(
        i, {IfThenElse(roots.counts[i] > zero<V>(),
                       MulAdd(roots[i].re, determinant.radius, determinant.centre), splat<V>(kFar)),
            roots[i].im * determinant.radius});
  }
  auto found = AndNot(open, open);
  for (int round = 0; round < kMostCorrections && any<V>(open); ++round) {
    const auto [converging, enough] = correct(determinant, roots, n, open, scratch);
    found = Or(found, enough);
    open = AndNot(enough, converging);
  }
  return And(found, keep_traces(determinant, roots, n));
}

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
