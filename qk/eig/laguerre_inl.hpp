// Rough roots of a real polynomial in each lane. They are only guesses: nothing rests on them until
// they have been checked against the matrix.
#if defined(QKSPEC_EIG_LAGUERRE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_EIG_LAGUERRE_INL
#undef QKSPEC_EIG_LAGUERRE_INL
#else
#define QKSPEC_EIG_LAGUERRE_INL
#endif

#include "qk/eig/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

/// Beyond every eigenvalue of a scaled matrix.
inline constexpr double kFar = 1e6;

/// A list of roots, in which an entry stands for a conjugate pair, a real root, or nothing.
template <class V>
struct Roots {
  Row<V> places;  // real and imaginary parts in turn; the latter are never negative
  Row<V> counts;  // 2, 1 or 0; a lane's zeros come last
  size_t size = 0;

  HWY_INLINE Complex<V> operator[](size_t i) const { return {places[2 * i], places[2 * i + 1]}; }
  HWY_INLINE void set(size_t i, Complex<V> z) const {
    places.set(2 * i, z.re);
    places.set(2 * i + 1, z.im);
  }
};

template <class V>
struct Taylor {
  Complex<V> value;
  Complex<V> slope;
  Complex<V> bend;  // half the second derivative
};

// Divides three times by (y − z)(y − z̄), which needs only real arithmetic. `terms` is even.
template <class V>
HWY_INLINE Taylor<V> expand(const Row<V> polynomial, size_t terms, Complex<V> z) {
  const V sum = z.re + z.re;
  const V product = z.norm();
  V even[3] = {zero<V>(), zero<V>(), zero<V>()};
  V odd[3] = {zero<V>(), zero<V>(), zero<V>()};
  const auto step = [&](V coefficient, auto& older, const auto& newer) HWY_ATTR {
    older[2] = MulAdd(sum, newer[2], NegMulAdd(product, older[2], older[1]));
    older[1] = MulAdd(sum, newer[1], NegMulAdd(product, older[1], older[0]));
    older[0] = MulAdd(sum, newer[0], NegMulAdd(product, older[0], coefficient));
  };
  for (size_t k = terms; k > 0; k -= 2) {
    step(polynomial[k - 1], odd, even);
    step(polynomial[k - 2], even, odd);
  }
  const auto remainder = [&](size_t i) HWY_ATTR {
    return Complex<V>{NegMulAdd(odd[i], z.re, even[i]), odd[i] * z.im};
  };
  const V height = z.im + z.im;
  const auto lift = [&](Complex<V> x, V re) HWY_ATTR {
    return Complex<V>{NegMulAdd(height, x.im, re), height * x.re};
  };
  const Complex<V> quotient = remainder(1);
  const Complex<V> bend = lift(lift(remainder(2), odd[1]), quotient.re);
  return {remainder(0), lift(quotient, odd[0]), {bend.re, bend.im + quotient.im}};
}

// What Laguerre's method subtracts. It is exact up to degree 2, and converges cubically above.
template <class V>
HWY_INLINE Complex<V> laguerre_step(const Taylor<V>& p, V degree) {
  const V unit = Lanes<V>::normaliser(p.value.size() + p.slope.size());
  const V others = degree - splat<V>(1);
  const Complex<V> value = p.value.times(unit * degree);
  const Complex<V> slope = p.slope.times(unit);
  const Complex<V> w =
      slope.times(slope).times(others * others).less((others + others) * unit, value.times(p.bend));
  const V large = Sqrt(w.norm()) + (Abs(w.re) + splat<V>(kTiny<V> * 0x1p20));
  const V scale = Sqrt(large + large);
  const auto left = w.re < zero<V>();
  const Complex<V> root{IfThenElse(left, w.im, large), IfThenElse(left, large, w.im)};  // scale·√w
  const V sign = with_sign_of(splat<V>(1), MulAdd(root.re, slope.re, root.im * slope.im));
  const Complex<V> below = slope.times(scale).less(Neg(sign), root);
  return value.times({below.re, Neg(below.im)}).times(scale / below.norm());
}

// The real root of t³ + p·t + q that is furthest from 0, by Halley's method.
template <class V>
HWY_INLINE V outer_root(V p, V q) {
  const V size = Abs(q);
  V t = splat<V>(1.15) * Max(Lanes<V>::near_cube_root(size), Sqrt(Max(Neg(p), zero<V>())));
  for (int step = 0; step < 3; ++step) {
    const V value = MulAdd(MulAdd(t, t, p), t, Neg(size));
    const V slope = MulAdd(splat<V>(3) * t, t, p);
    t = t - value * slope / NegMulAdd(splat<V>(3) * t, value, slope * slope);
  }
  return Neg(with_sign_of(t, q));
}

// Lists the roots of monic cubics.
template <class V>
HWY_INLINE void list_cubic_roots(const Row<V> c, Roots<V>& roots) {
  const V mean = c[2] * splat<V>(-1.0 / 3);
  const V p = MulAdd(mean, c[2], c[1]);
  const V t = outer_root(p, MulAdd(mean, MulAdd(mean, mean + c[2], c[1]), c[0]));
  const V centre = NegMulAdd(splat<V>(0.5), t, mean);
  const V square = MulAdd(splat<V>(0.75) * t, t, p);  // the others are centre ± √−square
  const V root = Sqrt(Abs(square));
  const auto pair = square > zero<V>();
  roots.size = 3;
  roots.set(0, {mean + t, zero<V>()});
  roots.set(1, choose<V>(pair, {centre, root}, {centre + root, zero<V>()}));
  roots.set(2, {centre - IfThenZeroElse(pair, root), zero<V>()});
  roots.counts.set(0, splat<V>(1));
  roots.counts.set(1, IfThenElse(pair, splat<V>(2), splat<V>(1)));
  roots.counts.set(2, IfThenZeroElse(pair, splat<V>(1)));
}

// Appends the roots of polynomials of degree 3 or 4, after the `listed` entries of each lane. A
// quartic is split into two quadratics through its resolvent cubic.
template <class V>
HWY_INLINE void list_last_roots(const Row<V> c, V degree, V listed, size_t fewest,
                                Roots<V>& roots) {
  const auto four = degree > splat<V>(3);
  const V mean = IfThenElse(four, c[3] * splat<V>(-0.25), c[2] * splat<V>(-1.0 / 3));
  V d[5] = {c[0], c[1], c[2], c[3], IfThenElseZero(four, splat<V>(1))};  // about the mean
#pragma GCC unroll 3
  for (size_t i = 0; i < 3; ++i) {
#pragma GCC unroll 4
    for (size_t k = 4; k > i; --k) d[k - 1] = MulAdd(mean, d[k], d[k - 1]);
  }
  const V p = d[2];
  const V linear = IfThenElse(four, NegMulAdd(p * p, splat<V>(1.0 / 3), splat<V>(-4) * d[0]), d[1]);
  const V constant =
      NegMulAdd(d[1], d[1], p * NegMulAdd(p * p, splat<V>(2.0 / 27), splat<V>(8.0 / 3) * d[0]));
  const V t = outer_root(linear, IfThenElse(four, constant, d[0]));
  const V half = splat<V>(0.5) * t;
  const V others = MulAdd(splat<V>(0.75) * t, t, linear);  // the other roots are −half ± √−others
  const V largest = IfThenElse(others < zero<V>(), Max(t, Sqrt(Abs(others)) - half), t);
  const V u2 = NegMulAdd(splat<V>(2.0 / 3), p, largest);  // y² ± u·y + v are the factors
  const V half_u = splat<V>(0.5) * Sqrt(u2);
  const V even = MulAdd(splat<V>(0.5), p, splat<V>(0.25) * u2);
  const V odd = splat<V>(0.25) * d[1] / half_u;

  for (size_t i = roots.size; i < roots.size + 4; ++i) {
    roots.set(i, {zero<V>(), zero<V>()});
    roots.counts.set(i, zero<V>());
  }
  const auto append = [&](Mask<V> lanes, Complex<V> z, V count) HWY_ATTR {
    for (size_t i = fewest; i <= roots.size; ++i) {
      const auto here = And(lanes, listed == splat_index<V>(i));
      roots.set(i, choose<V>(here, z, roots[i]));
      roots.counts.set(i, IfThenElse(here, count, roots.counts[i]));
    }
    listed = listed + IfThenElseZero(lanes, splat<V>(1));
    if (any<V>(listed > splat_index<V>(roots.size))) ++roots.size;
  };
  const auto append_two = [&](V centre, V square, Mask<V> two) HWY_ATTR {  // centre ± √−square
    const V root = IfThenElseZero(two, Sqrt(Abs(square)));
    const auto pair = And(two, square > zero<V>());
    append(degree > zero<V>(), choose<V>(pair, {centre, root}, {centre + root, zero<V>()}),
           IfThenElse(pair, splat<V>(2), splat<V>(1)));
    append(AndNot(pair, two), {centre - root, zero<V>()}, splat<V>(1));
  };
  append_two(mean - IfThenElse(four, half_u, half), IfThenElse(four, even - odd, others),
             degree > zero<V>());
  append_two(mean + IfThenElse(four, half_u, t), even + odd, four);
}

// Moves z to a root in the lanes that are `moving`, and returns those in which it did not arrive.
template <class V>
HWY_INLINE Mask<V> seek_root(const Row<V> polynomial, V degree, size_t top, Mask<V> moving,
                             Complex<V>& z) {
  constexpr int kMostSteps = 24;
  constexpr double kLastStep = kIsDouble<V> ? 3e-5 : 3e-3;  // as a share of the root
  V lowest = splat<V>(std::numeric_limits<RealOf<V>>::max());
  Complex<V> step{zero<V>(), zero<V>()};
  for (int steps = 0; steps < kMostSteps && any<V>(moving); ++steps) {
    const Taylor<V> p = expand(polynomial, (top | 1) + 1, z);
    const Complex<V> next = laguerre_step(p, degree);
    // Half of a step that made the polynomial much larger, or made it overflow, is taken back.
    const auto sound =
        And(p.value.size() < splat<V>(10) * lowest, next.size() < splat<V>(kFar * kFar));
    lowest = IfThenElse(sound, p.value.size(), lowest);
    step = choose<V>(sound, next, step.times(splat<V>(0.5)));
    const auto arrives = AndNot(next.size() > splat<V>(kLastStep) * z.size(), sound);
    z = choose<V>(moving, z.less(IfThenElse(sound, splat<V>(1), splat<V>(-1)), step), z);
    moving = AndNot(arrives, moving);
  }
  return moving;
}

/// Finds the roots from the smallest outwards, dividing each out, which loses the least. The
/// polynomial is monic, has a zero after its last coefficient, and is used up. Takes lanes that
/// fail out of `lanes`.
template <class V>
void guess_roots(const Row<V> polynomial, size_t order, Roots<V>& roots, Mask<V>& lanes) {
  if (order == 3) return list_cubic_roots(polynomial, roots);
  constexpr double kNoise = kIsDouble<V> ? 1e-7 : 3e-4;  // the slope at which a root is real
  // Each search starts across 0 from the last root. Among many roots it starts further in, since
  // passing over smaller ones costs digits.
  const double inward = std::min(0.9, 4 / std::sqrt(static_cast<double>(order)));
  const Complex<V> turn{splat<V>(-0.74 * inward), splat<V>(0.67 * inward)};
  V degree = IfThenElseZero(lanes, splat_index<V>(order));
  V listed = zero<V>();
  Complex<V> z{zero<V>(), zero<V>()};
  for (size_t top = order; any<V>(degree > splat<V>(4)); ++roots.size) {
    while (!any<V>(degree == splat_index<V>(top))) --top;
    const auto lost = seek_root(polynomial, degree, top, degree > splat<V>(4), z);
    lanes = AndNot(lost, And(lanes, z.size() < splat<V>(kFar)));
    degree = IfThenElseZero(lanes, degree);
    const auto found = degree > splat<V>(4);
    const auto pair = And(found, Abs(z.im) > splat<V>(kNoise) * Abs(z.re));
    z = {IfThenElseZero(found, z.re), IfThenElseZero(pair, Abs(z.im))};
    const V count = IfThenElse(pair, splat<V>(2), IfThenElseZero(found, splat<V>(1)));
    roots.set(roots.size, z);
    roots.counts.set(roots.size, count);
    listed = listed + IfThenElseZero(found, splat<V>(1));
    degree = degree - count;

    const V sum = IfThenElse(pair, z.re + z.re, z.re);
    const V product = IfThenElseZero(pair, z.norm());
    V newer = zero<V>();
    V older = newer;
    for (size_t k = top + 1; k-- > 0;) {
      const V next = MulAdd(sum, newer, NegMulAdd(product, older, polynomial[k]));
      polynomial.set(k, IfThenElse(pair, older, IfThenElse(found, newer, next)));
      older = newer;
      newer = next;
    }
    z = z.times(turn);
  }
  list_last_roots(polynomial, degree, listed, (order - 3) / 2, roots);
}

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
