// Eigenvalues as roots of the determinant, for a fraction of the work of the QR iteration.
//
// A polynomial's coefficients can lose every digit of its roots, so they supply only guesses z.
// Weierstrass's correction of each, W = det(z − H) / ∏(z − other guesses), is then taken from the
// matrix itself. The determinant is ∏(λ − z)·(1 + Σ W/(λ − z)) whatever the guesses are. Call the
// sum of |W|/distance over the other guesses the crowding of z. If every crowding is small, then
// each z − W lies within about |W|·crowding of an eigenvalue of its own.
//
// In floating point that proves less, in three ways.
// 1. Each determinant is exact for a matrix near H, but a different one for each z. So a root is
//    near an eigenvalue of its own nearby matrix, and keep_traces() is all that ties them together.
// 2. W has a relative error of some roundings a row, which stays behind when z − W cancels. So that
//    much is added to the crowding.
// 3. A determinant that underflows says nothing, and would pass as a perfect root. So a root counts
//    only if an error of one rounding in it would have given a determinant that did not underflow.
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

// Writes the W of each root that is `open`, and 0 elsewhere; and the size of its divisor, in radii.
template <class V>
HWY_INLINE void find_corrections(const Determinant<V>& determinant, const Roots<V>& roots,
                                 const Row<V> open, const Roots<V>& corrections,
                                 const Row<V> divisors, Scratch<V> scratch) {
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
  const bool each = determinant.takes_each();
  Row<V> values = corrections.places;
  if (each) determinant.at_each(roots, open, values);
  for (size_t i = 0, place = each ? 0 : kTogether; i < roots.size; ++i, ++place) {
    const auto wanted = open[i] > zero<V>();
    if (Lanes<V>::kVectors == 1 && !any<V>(wanted)) {
      corrections.set(i, {zero<V>(), zero<V>()});
      continue;
    }
    if (!each && place >= kTogether) {
      values = determinant.at(roots.places.from(2 * i));
      place = 0;
    }
    const Complex<V> product = differences(roots, factors, i, unit);
    divisors.set(i, product.size());
    const V scale = Lanes<V>::normaliser(product.size());
    const Complex<V> below = product.times(scale);
    const Complex<V> w = Complex<V>{values[2 * place], values[2 * place + 1]}
                             .times(scale)
                             .times({below.re, Neg(below.im)})
                             .times(determinant.radius / below.norm());
    corrections.set(i, choose<V>(wanted, w, {zero<V>(), zero<V>()}));
  }
}

template <class V>
struct Correction {
  Mask<V> converging;
  Mask<V> enough;  // what is left is a rounding error of each eigenvalue
};

// Corrects once each root whose entry of `open` is not 0, and clears those that are then close.
template <class V>
Correction<V> correct(const Determinant<V>& determinant, const Roots<V>& roots, size_t order,
                      Mask<V> lanes, const Row<V> open, Scratch<V> scratch) {
  const Roots<V> w{scratch.take(2 * roots.size), roots.counts, roots.size};
  const Row<V> divisors = scratch.take(roots.size);
  find_corrections(determinant, roots, open, w, divisors, scratch);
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
  constexpr double kUlp = std::numeric_limits<RealOf<V>>::epsilon();
  const V tolerance = splat<V>(kUlp * std::sqrt(static_cast<double>(order)));
  const V rounding = splat<V>(kUlp) * splat_index<V>(order);
  const V least = splat<V>(kLeastProduct<V>) * determinant.radius;
  constexpr double kCrowded = 0.25;
  Correction<V> result{lanes, lanes};  // a NaN fails every comparison
  for (size_t i = 0; i < roots.size; ++i) {
    const Complex<V> z{roots[i].re - w[i].re, roots[i].im - w[i].im};
    roots.set(i, {z.re, Abs(z.im)});
    const auto close = And(And(w[i].size() * (crowding[i] + rounding) < tolerance * z.size(),
                               z.size() * divisors[i] > least),
                           crowding[i] < splat<V>(kCrowded));
    open.set(i, IfThenZeroElse(close, open[i]));
    result = {And(result.converging, crowding[i] < splat<V>(kCrowded)),
              And(result.enough, open[i] == zero<V>())};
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

// Corrects the guesses of `lanes`, and returns those in which they are now the eigenvalues.
template <class V>
HWY_INLINE Mask<V> confirm(const Determinant<V>& determinant, const Roots<V>& roots, size_t order,
                           Mask<V> lanes, Scratch<V> scratch) {
  constexpr int kMostCorrections = 6;
  auto found = AndNot(lanes, lanes);
  const Row<V> open = scratch.take(roots.size);
  for (int round = 0; round < kMostCorrections && any<V>(lanes); ++round) {
    for (size_t i = 0; i < roots.size; ++i)
      open.set(i, IfThenElseZero(lanes, round == 0 ? roots.counts[i] : open[i]));
    const auto [converging, enough] = correct(determinant, roots, order, lanes, open, scratch);
    found = Or(found, enough);
    lanes = AndNot(enough, converging);
  }
  return And(found, keep_traces(determinant, roots, order));
}

/// The vectors of scratch space that the roots and the search for them take, besides
/// EachDeterminant's.
constexpr size_t roots_scratch_size(size_t order) { return 22 * (order + 1); }

/// Returns those of `lanes` whose eigenvalues are now in `roots`. The Hessenberg matrices stay as
/// they are.
template <class V>
Mask<V> find_roots(const Grid<V> h, Mask<V> lanes, Roots<V>& roots, Scratch<V> scratch) {
  constexpr size_t kWidth = Determinant<V>::kWidth;
  const size_t n = h.order;
  const Determinant<V> determinant(h, scratch);
  auto open = And(lanes, determinant.usable());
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
  return confirm(determinant, roots, n, open, scratch);
}

/// The QR iteration can leave an error of a rounding of the largest eigenvalue in the smallest. So
/// in those of `lanes` whose eigenvalues differ widely in size, this takes them as guesses, and
/// replaces them if they can be confirmed; it returns those that could not. `parts` holds real and
/// imaginary parts in turn.
template <class V>
HWY_NOINLINE Mask<V> polish(const Grid<V> h, Mask<V> lanes, const Row<V> parts,
                            Scratch<V> scratch) {
  const size_t n = h.order;
  const Roots<V> roots{scratch.take(2 * n + Determinant<V>::kWidth), scratch.take(n), n};
  V largest = zero<V>();
  V smallest = splat<V>(kFar);
  for (size_t i = 0; i < n; ++i) {
    const Complex<V> z{parts[2 * i], parts[2 * i + 1]};
    const auto mirrored = z.im < zero<V>();
    largest = Max(largest, z.size());
    smallest = Min(smallest, z.size());
    roots.set(i, choose<V>(mirrored, {splat<V>(kFar), zero<V>()}, z));
    roots.counts.set(
        i, IfThenElse(z.im > zero<V>(), splat<V>(2), IfThenZeroElse(mirrored, splat<V>(1))));
  }
  lanes = And(lanes, smallest < splat<V>(0x1p-14) * largest);
  if (!any<V>(lanes)) return lanes;
  const Determinant<V> determinant(h, scratch);
  const auto found = confirm(determinant, roots, n, And(lanes, determinant.usable()), scratch);
  Complex<V> z{zero<V>(), zero<V>()};
  for (size_t i = 0; i < n; ++i) {
    z = choose<V>(roots.counts[i] > zero<V>(), roots[i], {z.re, Neg(z.im)});
    parts.set(2 * i, IfThenElse(found, z.re, parts[2 * i]));
    parts.set(2 * i + 1, IfThenElse(found, z.im, parts[2 * i + 1]));
  }
  return AndNot(found, lanes);
}

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
