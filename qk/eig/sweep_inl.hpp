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

struct Triple {
  Vec x;
  Vec y;
  Vec z;
};

// I − (t0, t1, t2)ᵀ·(1, v1, v2).
struct Reflector {
  Vec v1;
  Vec v2;
  Vec t0;
  Vec t1;
  Vec t2;

  HWY_INLINE Triple operator()(Triple p) const {
    const Vec sum = hn::MulAdd(v1, p.y, hn::MulAdd(v2, p.z, p.x));
    return {hn::NegMulAdd(sum, t0, p.x), hn::NegMulAdd(sum, t1, p.y), hn::NegMulAdd(sum, t2, p.z)};
  }
};

HWY_INLINE Triple load_triple(const double* p, size_t step) {
  return {load(p), load(p + step), load(p + 2 * step)};
}

HWY_INLINE void store_triple(Triple t, double* p, size_t step) {
  store(t.x, p);
  store(t.y, p + step);
  store(t.z, p + 2 * step);
}

// The reflector that takes p to (image, 0, 0); the identity in lanes where it is there already.
HWY_INLINE Reflector reflector_for(Triple p, Vec& image) {
  const Vec tail = hn::MulAdd(p.y, p.y, p.z * p.z);
  const auto needed = tail > splat(kTinySquare);
  const Vec square = hn::MulAdd(p.x, p.x, tail);
  const Vec norm = hn::Sqrt(square);
  const Vec inverse = hn::IfThenElseZero(needed, splat(1) / hn::MulAdd(norm, hn::Abs(p.x), square));
  const Vec signed_norm = with_sign_of(norm, p.x);
  const Vec pivot = p.x + signed_norm;  // `inverse` is 1/(signed_norm·pivot)
  image = hn::IfThenElse(needed, hn::Neg(signed_norm), p.x);
  return {p.y * signed_norm * inverse, p.z * signed_norm * inverse, pivot * pivot * inverse,
          p.y * pivot * inverse, p.z * pivot * inverse};
}

// Runs consecutive reflectors down `Lines` lines at once, so that each entry is loaded and stored
// once for three reflectors.
template <size_t Lines>
HWY_INLINE void run_along(const Reflector* chain, size_t count, double* p, size_t along,
                          size_t across) {
  Vec x[Lines];
  Vec y[Lines];
#pragma GCC unroll 8
  for (size_t line = 0; line < Lines; ++line) {
    x[line] = load(p + line * across);
    y[line] = load(p + line * across + along);
  }
  // A step leaves its two open entries where the last two were, in swapped order, and so two steps
  // need no moves between registers.
  const auto step = [&](const Reflector reflect, auto& upper, auto& lower) HWY_ATTR {
#pragma GCC unroll 8
    for (size_t line = 0; line < Lines; ++line) {
      const Triple t = reflect({upper[line], lower[line], load(p + line * across + 2 * along)});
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

template <Side From>
HWY_NOINLINE void run_along_all(const Reflector* chain, size_t count, double* p, size_t row,
                                size_t lines) {
  const size_t along = From == Side::Left ? row : kLanes;
  const size_t across = From == Side::Left ? kLanes : row;
  constexpr size_t kLines = kHas32Registers ? 6 : 4;
  for (; lines >= kLines; lines -= kLines, p += kLines * across)
    run_along<kLines>(chain, count, p, along, across);
  for (; lines >= 3; lines -= 3, p += 3 * across) run_along<3>(chain, count, p, along, across);
  if (lines == 2) run_along<2>(chain, count, p, along, across);
  if (lines == 1) run_along<1>(chain, count, p, along, across);
}

/// Chases a bulge from row `top` of each lane, where it starts from `start`, down to that lane's
/// next zero subdiagonal. Rows first … last cover every lane's block; outside its own a lane has no
/// bulge, and so gets identities.
///
/// The chase goes a window of columns at a time. The window first takes every earlier reflector
/// from the left, in one pass; then its own are made, near the diagonal; and the rows above take
/// those from the right while they are still in cache. Every entry meets its reflectors in the same
/// order wherever the windows fall, so that cannot change a result. `chain` has room for one a row.
HWY_INLINE void sweep(const Grid a, size_t first, size_t last, Vec top, Triple start,
                      Reflector* chain) {
  constexpr size_t kWindow = 12;
  for (size_t begin = first; begin < last; begin += kWindow) {
    const size_t end = std::min(begin + kWindow, last);
    if (begin > first)
      run_along_all<Side::Left>(chain + first, begin - first, a.at(first, begin + 2), a.row,
                                std::min(end + 1, last) - begin - 1);
    Triple bulge = load_triple(a.at(begin, 0) + begin * kLanes - kLanes, a.row);
    for (size_t k = begin; k < end; ++k) {
      const auto starts = top == splat_index(k);
      Vec image;
      const Reflector reflect = chain[k] = reflector_for(
          {hn::IfThenElse(starts, start.x, bulge.x), hn::IfThenElse(starts, start.y, bulge.y),
           hn::IfThenElse(starts, start.z, bulge.z)},
          image);
      double* corner = a.at(k, k);
      store_triple({hn::IfThenZeroElse(starts, image), zero(), zero()}, corner - kLanes, a.row);

      // The next bulge waits on this 4 × 3 block alone, so it stays in registers.
      const Triple c0 = reflect(load_triple(corner, a.row));
      const Triple c1 = reflect(load_triple(corner + kLanes, a.row));
      const Triple c2 = reflect(load_triple(corner + 2 * kLanes, a.row));
      const Triple r1 = reflect({c0.y, c1.y, c2.y});
      const Triple r2 = reflect({c0.z, c1.z, c2.z});
      const Triple r3 = reflect(load_triple(corner + 3 * a.row, kLanes));
      bulge = {r1.x, r2.x, r3.x};
      store_triple(reflect({c0.x, c1.x, c2.x}), corner, kLanes);
      store_triple(r1, corner + a.row, kLanes);
      store_triple(r2, corner + 2 * a.row, kLanes);
      store_triple(r3, corner + 3 * a.row, kLanes);

      for (size_t j = k + 3; j <= end + 1; ++j)
        store_triple(reflect(load_triple(a.at(k, j), a.row)), a.at(k, j), a.row);
      for (size_t i = begin; i < k; ++i)
        store_triple(reflect(load_triple(a.at(i, k), kLanes)), a.at(i, k), kLanes);
    }
    run_along_all<Side::Right>(chain + begin, end - begin, a.at(first, begin), a.row,
                               begin - first);
  }
}

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
