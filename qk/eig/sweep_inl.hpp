// One Francis double-shift sweep, over each lane's own active block.
#if defined(QKSPEC_EIG_SWEEP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_EIG_SWEEP_INL
#undef QKSPEC_EIG_SWEEP_INL
#else
#define QKSPEC_EIG_SWEEP_INL
#endif

#include <algorithm>

#include "qk/eig/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

template <class V>
struct Triple {
  V x;
  V y;
  V z;

  static HWY_INLINE Triple read(const RealOf<V>* p, size_t step) {
    return {load<V>(p), load<V>(p + step), load<V>(p + 2 * step)};
  }
  HWY_INLINE void write(RealOf<V>* p, size_t step) const {
    store(x, p);
    store(y, p + step);
    store(z, p + 2 * step);
  }
};

// I − (t0, t1, t2)ᵀ·(1, v1, v2).
template <class V>
struct Reflector {
  V v1;
  V v2;
  V t0;
  V t1;
  V t2;

  HWY_INLINE Triple<V> operator()(Triple<V> p) const {
    const V sum = MulAdd(v1, p.y, MulAdd(v2, p.z, p.x));
    return {NegMulAdd(sum, t0, p.x), NegMulAdd(sum, t1, p.y), NegMulAdd(sum, t2, p.z)};
  }
  HWY_INLINE void apply(RealOf<V>* p, size_t step) const {
    (*this)(Triple<V>::read(p, step)).write(p, step);
  }
};

// The reflector that takes p to (image, 0, 0); the identity in lanes where it is there already.
template <class V>
HWY_INLINE Reflector<V> reflector_for(Triple<V> p, V& image) {
  const V tail = MulAdd(p.y, p.y, p.z * p.z);
  const auto needed = tail > splat<V>(kTinySquare<V>);
  const V norm = with_sign_of(Sqrt(MulAdd(p.x, p.x, tail)), p.x);
  const V pivot = p.x + norm;
  image = IfThenElse(needed, Neg(norm), p.x);
  // In a graded matrix many reflectors only swap two rows or negate one. True quotients make those
  // exact, where a shared reciprocal would spill a rounding of the large row into the small.
  const V v1 = IfThenElseZero(needed, p.y / pivot);
  const V v2 = IfThenElseZero(needed, p.z / pivot);
  const V t0 = IfThenElseZero(needed, pivot / norm);
  return {v1, v2, t0, t0 * v1, t0 * v2};
}

// Runs consecutive reflectors down `Lines` lines at once, so that each entry is loaded and stored
// once for three reflectors.
template <size_t Lines, class V>
HWY_INLINE void run_along(const Reflector<V>* chain, size_t count, RealOf<V>* p, size_t along,
                          size_t across) {
  V x[Lines];
  V y[Lines];
#pragma GCC unroll 8
  for (size_t line = 0; line < Lines; ++line) {
    x[line] = load<V>(p + line * across);
    y[line] = load<V>(p + line * across + along);
  }
  // A step leaves its two open entries where the last two were, in swapped order, and so two steps
  // need no moves between registers.
  const auto step = [&](const Reflector<V> reflect, auto& upper, auto& lower) HWY_ATTR {
#pragma GCC unroll 8
    for (size_t line = 0; line < Lines; ++line) {
      const Triple<V> t =
          reflect({upper[line], lower[line], load<V>(p + line * across + 2 * along)});
      store(t.x, p + line * across);
      lower[line] = t.y;
      upper[line] = t.z;
    }
    p += along;
  };
  for (size_t k = 0; k + 1 < count; k += 2) {
    step(chain[k], x, y);
    step(chain[k + 1], y, x);
  }
  if (count % 2 == 1) step(chain[count - 1], x, y);
  const size_t x_place = count % 2 * along;
#pragma GCC unroll 8
  for (size_t line = 0; line < Lines; ++line) {
    store(x[line], p + line * across + x_place);
    store(y[line], p + line * across + along - x_place);
  }
}

enum class Side { Left, Right };

template <Side From, class V>
HWY_NOINLINE void run_along_all(const Reflector<V>* chain, size_t count, RealOf<V>* p, size_t row,
                                size_t lines) {
  const size_t along = From == Side::Left ? row : kLanes<V>;
  const size_t across = From == Side::Left ? kLanes<V> : row;
  constexpr size_t kLines = kHas32Registers ? 6 : 4;
  for (; lines >= kLines; lines -= kLines, p += kLines * across)
    run_along<kLines>(chain, count, p, along, across);
  for (; lines >= 3; lines -= 3, p += 3 * across) run_along<3>(chain, count, p, along, across);
  if (lines == 2) run_along<2>(chain, count, p, along, across);
  if (lines == 1) run_along<1>(chain, count, p, along, across);
}

// Rows k … k + 2 of columns k − 1, k and k + 1, before step k. The next reflector waits on these
// alone, so they stay in registers.
template <class V>
struct Front {
  Triple<V> bulge;
  Triple<V> left;
  Triple<V> right;
};

// Makes reflector k, and applies it near the diagonal.
template <class V>
HWY_INLINE Reflector<V> chase(const Grid<V> a, size_t k, V top, const Triple<V>& start,
                              Front<V>& front) {
  const auto starts = top == splat_index<V>(k);
  V image;
  const Reflector<V> reflect = reflector_for<V>(
      {IfThenElse(starts, start.x, front.bulge.x), IfThenElse(starts, start.y, front.bulge.y),
       IfThenElse(starts, start.z, front.bulge.z)},
      image);
  RealOf<V>* corner = a.at(k, k);
  store(IfThenZeroElse(starts, image), corner - kLanes<V>);
  const Triple<V> c0 = reflect(front.left);
  const Triple<V> c1 = reflect(front.right);
  const Triple<V> c2 = reflect(Triple<V>::read(corner + 2 * kLanes<V>, a.row));
  const Triple<V> r1 = reflect({c0.y, c1.y, c2.y});
  const Triple<V> r2 = reflect({c0.z, c1.z, c2.z});
  const V below = a(k + 3, k + 2);  // its row is (0, 0, below)
  const V sum = Neg(reflect.v2) * below;
  front = {{r1.x, r2.x, sum * reflect.t0},
           {r1.y, r2.y, sum * reflect.t1},
           {r1.z, r2.z, MulAdd(sum, reflect.t2, below)}};
  reflect({c0.x, c1.x, c2.x}).write(corner, kLanes<V>);
  return reflect;
}

// The last step has two rows. It rounds as chase() does where the third is zero.
template <class V>
HWY_INLINE Reflector<V> finish_chase(const Grid<V> a, size_t begin, size_t k,
                                     const Front<V>& front) {
  V image;
  const Reflector<V> reflect = reflector_for<V>({front.bulge.x, front.bulge.y, zero<V>()}, image);
  store(image, a.at(k, k - 1));
  const auto turn = [&](V x, V y) HWY_ATTR {
    const V sum = MulAdd(reflect.v1, y, x);
    return both(NegMulAdd(sum, reflect.t0, x), NegMulAdd(sum, reflect.t1, y));
  };
  const auto turn_row = [&](size_t i, V x, V y) HWY_ATTR {
    const Two<V> turned = turn(x, y);
    store(turned.low, a.at(i, k));
    store(turned.high, a.at(i, k + 1));
  };
  const Two<V> c0 = turn(front.left.x, front.left.y);
  const Two<V> c1 = turn(front.right.x, front.right.y);
  turn_row(k, c0.low, c1.low);
  turn_row(k + 1, c0.high, c1.high);
  for (size_t i = begin; i < k; ++i) turn_row(i, a(i, k), a(i, k + 1));
  return reflect;
}

/// Chases a bulge from row `top` of each lane, where it starts from `start`, down to that lane's
/// next zero subdiagonal. Rows first … last cover every lane's block; outside its own a lane has no
/// bulge, and so gets identities.
///
/// The chase goes a window of columns at a time. The window first takes every earlier reflector
/// from the left, in one pass; then its own are made, near the diagonal; and the rows above take
/// those from the right while they are still in cache. Every entry meets its reflectors in the same
/// order wherever the windows fall, so that cannot change a result. `chain` has room for one a row.
/// Small matrices, in Two vectors, are one window.
template <class V>
HWY_INLINE void sweep(const Grid<V> a, size_t first, size_t last, V top, Triple<V> start,
                      Reflector<V>* chain) {
  constexpr bool kInWindows = Lanes<V>::kVectors == 1;
  constexpr size_t kWindow = kInWindows ? 8 : kLargestInLanes;
  Front<V> front{Triple<V>::read(a.at(first, first) - kLanes<V>, a.row),
                 Triple<V>::read(a.at(first, first), a.row),
                 Triple<V>::read(a.at(first, first + 1), a.row)};
  for (size_t begin = first, end = first; begin < last; begin = end) {
    end = last - begin < kWindow + 3 ? last : begin + kWindow;
    const size_t reach = std::min(end + 1, last);  // the window's last column
    if constexpr (kInWindows) {
      if (begin > first)
        run_along_all<Side::Left>(chain + first, begin - first, a.at(first, begin + 2), a.row,
                                  reach - begin - 1);
    }
    for (size_t k = begin; k < std::min(end, last - 1); ++k) {
      const Reflector<V> reflect = chase(a, k, top, start, front);
      if constexpr (kInWindows) chain[k] = reflect;
      for (size_t j = k + 3; j <= reach; ++j) reflect.apply(a.at(k, j), a.row);
      for (size_t i = begin; i < k; ++i) reflect.apply(a.at(i, k), kLanes<V>);
    }
    if (end == last) {
      const Reflector<V> reflect = finish_chase(a, begin, last - 1, front);
      if constexpr (kInWindows) chain[last - 1] = reflect;
    }
    if constexpr (kInWindows) {
      if (begin > first)
        run_along_all<Side::Right>(chain + begin, end - begin, a.at(first, begin), a.row,
                                   begin - first);
    }
  }
}

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
