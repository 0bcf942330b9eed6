// What the batched solver's stages share. Highway includes this once for each instruction set.
//
// Each stage is a template on V: one of Highway's vectors, of float or double, or Two of them.
//
// No lane's result may depend on its neighbours. Where a lane has nothing to do it is multiplied by
// the identity, which can only change the sign of a zero; so signs are taken by comparison.
#if defined(QKSPEC_EIG_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_EIG_LANES_INL
#undef QKSPEC_EIG_LANES_INL
#else
#define QKSPEC_EIG_LANES_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <limits>
#include <utility>

#include "qk/eig/lanes.hpp"

// With every stage forced inline, the instrumented solver takes Clang many minutes to compile.
#if HWY_IS_ASAN
#undef HWY_INLINE
#define HWY_INLINE inline
#endif

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;

inline constexpr bool kHas32Registers = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64;

/// Up to this order a matrix is small. The order alone chooses the arithmetic, so that the size of
/// a batch cannot change a result.
inline constexpr size_t kLargestSmall = 16;

/// Two vectors, or two masks, that go through every step side by side. A small matrix has too
/// little arithmetic to fill the wait for a square root, and the other vector's then does.
template <class V>
struct Two {
  // On ARM, GCC would compile an implicit constructor for the wrong instruction set.
  HWY_INLINE Two() {}
  HWY_INLINE Two(V first, V second) : low(first), high(second) {}

  V low;
  V high;
};
template <class V>
HWY_INLINE Two<V> both(V low, V high) {
  return {low, high};
}

// Highway's operations, under its own names.
#define QKSPEC_ON_BOTH(operation)                           \
  template <class... V>                                     \
  HWY_INLINE auto operation(const Two<V>&... x) {           \
    return both(operation(x.low...), operation(x.high...)); \
  }
#define QKSPEC_ON_BOTH_OPERATOR(sign)                               \
  template <class V>                                                \
  HWY_INLINE auto operator sign(const Two<V>& x, const Two<V>& y) { \
    return both(x.low sign y.low, x.high sign y.high);              \
  }
// clang-format off
QKSPEC_ON_BOTH(Abs) QKSPEC_ON_BOTH(Neg) QKSPEC_ON_BOTH(Sqrt) QKSPEC_ON_BOTH(Floor)
QKSPEC_ON_BOTH(Min) QKSPEC_ON_BOTH(Max) QKSPEC_ON_BOTH(MulAdd) QKSPEC_ON_BOTH(NegMulAdd)
QKSPEC_ON_BOTH(And) QKSPEC_ON_BOTH(Or) QKSPEC_ON_BOTH(AndNot)
QKSPEC_ON_BOTH(IfThenElse) QKSPEC_ON_BOTH(IfThenElseZero) QKSPEC_ON_BOTH(IfThenZeroElse)
QKSPEC_ON_BOTH_OPERATOR(+) QKSPEC_ON_BOTH_OPERATOR(-) QKSPEC_ON_BOTH_OPERATOR(*)
QKSPEC_ON_BOTH_OPERATOR(/) QKSPEC_ON_BOTH_OPERATOR(<) QKSPEC_ON_BOTH_OPERATOR(>)
QKSPEC_ON_BOTH_OPERATOR(==);
// clang-format on
#undef QKSPEC_ON_BOTH
#undef QKSPEC_ON_BOTH_OPERATOR

template <class V>
struct Lanes {
  using Half = Lanes;
  using Tag = hn::DFromV<V>;
  using Real = hn::TFromD<Tag>;
  using Mask = hn::Mask<Tag>;
  static constexpr size_t kCount = hn::MaxLanes(Tag());
  static constexpr size_t kVectors = 1;

  static HWY_INLINE V load(const Real* from) { return hn::Load(Tag(), from); }
  static HWY_INLINE void store(V value, Real* to) { hn::Store(value, Tag(), to); }
  static HWY_INLINE V splat(Real value) { return hn::Set(Tag(), value); }
  static HWY_INLINE bool any(Mask mask) { return !hn::AllFalse(Tag(), mask); }

  // These read and write exponents, and so cost no division. x is positive and normal.
  static constexpr hn::RebindToUnsigned<Tag> kBits{};
  static constexpr int kFraction = std::numeric_limits<Real>::digits - 1;
  static constexpr unsigned kBias = std::numeric_limits<Real>::max_exponent - 1;
  static HWY_INLINE auto exponent(V x) { return hn::ShiftRight<kFraction>(hn::BitCast(kBits, x)); }
  /// The power of two that takes x into [1, 2).
  static HWY_INLINE V normaliser(V x) {
    return hn::BitCast(Tag(), hn::ShiftLeft<kFraction>(hn::Set(kBits, 2 * kBias) - exponent(x)));
  }
  /// The power of two nearest the fourth root of x.
  static HWY_INLINE V near_fourth_root(V x) {
    return hn::BitCast(Tag(), hn::ShiftLeft<kFraction>(
                                  hn::ShiftRight<2>(exponent(x) + hn::Set(kBits, 3 * kBias + 2))));
  }
  /// The cube root of x to within a tenth: a third of its bits, as a number.
  static HWY_INLINE V near_cube_root(V x) {
    auto third =
        hn::ShiftRight<2>(hn::BitCast(kBits, x)) + hn::ShiftRight<4>(hn::BitCast(kBits, x));
    third = third + hn::ShiftRight<4>(third);
    third = third + hn::ShiftRight<8>(third);
    return hn::BitCast(Tag(), third + hn::ShiftLeft<kFraction - 4>(hn::Set(kBits, 32 * kBias / 3)));
  }
};

template <class V>
struct Lanes<Two<V>> {
  using Half = Lanes<V>;
  using Real = typename Half::Real;
  using Mask = Two<typename Half::Mask>;
  static constexpr size_t kCount = 2 * Half::kCount;
  static constexpr size_t kVectors = 2 * Half::kVectors;

  static HWY_INLINE Two<V> load(const Real* from) {
    return {Half::load(from), Half::load(from + Half::kCount)};
  }
  static HWY_INLINE void store(const Two<V>& value, Real* to) {
    Half::store(value.low, to);
    Half::store(value.high, to + Half::kCount);
  }
  static HWY_INLINE Two<V> splat(Real value) { return {Half::splat(value), Half::splat(value)}; }
  static HWY_INLINE bool any(const Mask& mask) { return Half::any(Or(mask.low, mask.high)); }
  static HWY_INLINE Two<V> normaliser(const Two<V>& x) {
    return {Half::normaliser(x.low), Half::normaliser(x.high)};
  }
  static HWY_INLINE Two<V> near_cube_root(const Two<V>& x) {
    return {Half::near_cube_root(x.low), Half::near_cube_root(x.high)};
  }
  static HWY_INLINE Two<V> near_fourth_root(const Two<V>& x) {
    return {Half::near_fourth_root(x.low), Half::near_fourth_root(x.high)};
  }
};

template <class V>
using RealOf = typename Lanes<V>::Real;
template <class V>
using Mask = typename Lanes<V>::Mask;
template <class V>
inline constexpr size_t kLanes = Lanes<V>::kCount;
template <class V>
inline constexpr bool kIsDouble = sizeof(RealOf<V>) == 8;

/// Lanes square their entries unguarded. So a sum of squares under the first is taken as zero, well
/// before it loses digits to underflow; so is an entry under the second; and a matrix may have no
/// entry that is less than the third times its largest.
template <class V>
inline constexpr double kTinySquare = kIsDouble<V> ? 0x1p-960 : 0x1p-116;
template <class V>
inline constexpr double kTiny = kIsDouble<V> ? 0x1p-470 : 0x1p-56;
template <class V>
inline constexpr double kWidestRange = kIsDouble<V> ? 0x1p-300 : 0x1p-36;
/// A running product that falls under this may have lost digits to underflow.
template <class V>
inline constexpr double kLeastProduct = kIsDouble<V> ? 0x1p-1000 : 0x1p-122;

template <class V>
HWY_INLINE V load(const RealOf<V>* from) {
  return Lanes<V>::load(from);
}
template <class V>
HWY_INLINE void store(V value, RealOf<V>* to) {
  Lanes<V>::store(value, to);
}
template <class V>
HWY_INLINE V splat(double value) {
  return Lanes<V>::splat(static_cast<RealOf<V>>(value));
}
template <class V>
HWY_INLINE V splat_index(size_t index) {
  return Lanes<V>::splat(static_cast<RealOf<V>>(static_cast<int>(index)));
}
template <class V>
HWY_INLINE V zero() {
  return Lanes<V>::splat(0);
}
template <class V>
HWY_INLINE bool any(Mask<V> mask) {
  return Lanes<V>::any(mask);
}
template <class V>
HWY_INLINE V with_sign_of(V magnitude, V x) {
  return IfThenElse(x < zero<V>(), Neg(magnitude), magnitude);
}

template <class V>
HWY_INLINE Mask<V> first_lanes(size_t count) {
  alignas(64) static constexpr auto kPlaces = [] {
    std::array<RealOf<V>, kLanes<V>> places{};
    for (size_t i = 0; i < places.size(); ++i) places[i] = static_cast<RealOf<V>>(i);
    return places;
  }();
  return load<V>(kPlaces.data()) < splat_index<V>(count);
}

/// Calls take(lane) for each of the first `count` lanes that the mask holds.
template <class V, class Take>
HWY_INLINE void for_each_lane(Mask<V> mask, size_t count, Take take) {
  if (!any<V>(mask)) return;
  alignas(64) RealOf<V> held[kLanes<V>];
  store(IfThenElseZero(mask, splat<V>(1)), held);
  for (size_t lane = 0; lane < count; ++lane) {
    if (held[lane] != 0) take(lane);
  }
}

/// The sum that add(j, sum) builds up over first … end − 1. A long one goes in four parts, so that
/// no addition waits for the last.
template <class V, class Add>
HWY_INLINE V sum_of(size_t first, size_t end, Add add) {
  V sum = zero<V>();
  if (Lanes<V>::kVectors == 1 && end > first + kLargestSmall) {
    V others[3] = {sum, sum, sum};
    for (; first + 4 <= end; first += 4) {
      sum = add(first, sum);
      for (size_t i = 0; i < 3; ++i) others[i] = add(first + 1 + i, others[i]);
    }
    sum = (sum + others[0]) + (others[1] + others[2]);
  }
  for (; first < end; ++first) sum = add(first, sum);
  return sum;
}

template <class V>
struct Complex {
  HWY_INLINE Complex() {}  // as for Two
  HWY_INLINE Complex(V real, V imaginary) : re(real), im(imaginary) {}

  V re;
  V im;

  /// this − x·y, for a real x.
  [[nodiscard]] HWY_INLINE Complex less(V x, Complex y) const {
    return {NegMulAdd(x, y.re, re), NegMulAdd(x, y.im, im)};
  }
  [[nodiscard]] HWY_INLINE Complex times(Complex y) const {
    return {NegMulAdd(im, y.im, re * y.re), MulAdd(re, y.im, im * y.re)};
  }
  [[nodiscard]] HWY_INLINE Complex times(V y) const { return {re * y, im * y}; }
  /// The square of the modulus.
  [[nodiscard]] HWY_INLINE V norm() const { return MulAdd(re, re, im * im); }
  /// From 1 to √2 times the modulus.
  [[nodiscard]] HWY_INLINE V size() const { return Abs(re) + Abs(im); }
};
template <class V>
HWY_INLINE Complex<V> choose(Mask<V> mask, Complex<V> yes, Complex<V> no) {
  return {IfThenElse(mask, yes.re, no.re), IfThenElse(mask, yes.im, no.im)};
}

/// Vectors side by side in memory.
template <class V>
struct Row {
  RealOf<V>* data;

  [[nodiscard]] Row from(size_t i) const { return {data + i * kLanes<V>}; }
  HWY_INLINE V operator[](size_t i) const { return load<V>(from(i).data); }
  HWY_INLINE void set(size_t i, V value) const { store(value, from(i).data); }
};

/// Hands out rows of spare memory. What is taken from a copy is free again when the copy ends.
template <class V>
struct Scratch {
  Row<V> rest;

  Row<V> take(size_t vectors) { return std::exchange(rest, rest.from(vectors)); }
};

/// As many matrices as V has lanes, interleaved entry by entry. A border of zeros lets the kernels
/// run past the edges, and an odd stride spreads a column over the cache's sets.
template <class V>
struct Grid {
  static constexpr size_t stride(size_t order) { return (order + 2) | 1; }
  /// The vectors that it takes.
  static constexpr size_t size(size_t order) { return 1 + (order + 2) * stride(order); }

  Grid(RealOf<V>* storage, size_t n)
      : origin(storage + kLanes<V>), row(stride(n) * kLanes<V>), order(n) {}
  /// Over other memory, with rows that are `step` numbers apart.
  Grid(RealOf<V>* start, size_t step, size_t n) : origin(start), row(step), order(n) {}
  [[nodiscard]] RealOf<V>* at(size_t i, size_t j) const { return origin + i * row + j * kLanes<V>; }
  HWY_INLINE V operator()(size_t i, size_t j) const { return load<V>(at(i, j)); }

  RealOf<V>* origin;
  size_t row;
  size_t order;
};

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
