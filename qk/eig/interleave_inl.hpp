// Matrices into lanes, and eigenvalues out of them.
#if defined(QKSPEC_EIG_INTERLEAVE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_EIG_INTERLEAVE_INL
#undef QKSPEC_EIG_INTERLEAVE_INL
#else
#define QKSPEC_EIG_INTERLEAVE_INL
#endif

#include "qk/eig/laguerre_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

// Transposes a square of numbers, by parting even lanes from odd ones once for each bit of an
// index.
template <class Tag, size_t Size>
HWY_INLINE void transpose(Tag tag, hn::Vec<Tag> (&square)[Size]) {
  if constexpr (Size > 1) {
#pragma GCC unroll 4
    for (size_t bit = 1; bit < Size; bit *= 2) {
      hn::Vec<Tag> parted[Size];
#pragma GCC unroll 8
      for (size_t i = 0; i < Size / 2; ++i) {
        parted[i] = ConcatEven(tag, square[2 * i + 1], square[2 * i]);
        parted[Size / 2 + i] = ConcatOdd(tag, square[2 * i + 1], square[2 * i]);
      }
#pragma GCC unroll 16
      for (size_t i = 0; i < Size; ++i) square[i] = parted[i];
    }
  }
}

/// Copies up to one matrix a lane. The lanes beyond `count` repeat the last.
template <class V>
HWY_INLINE void interleave(const Grid<V> a, const RealOf<V>* matrices, size_t count) {
  using Half = typename Lanes<V>::Half;
  constexpr size_t kSide = Half::kCount;
  const typename Half::Tag tag;
  const size_t n = a.order;
  const size_t size = n * n;
  if (count == kLanes<V> && n == 2) {
    for (size_t lane = 0; lane < count; lane += kSide) {
      hn::Vec<decltype(tag)> entries[4];
      hn::LoadInterleaved4(tag, matrices + 4 * lane, entries[0], entries[1], entries[2],
                           entries[3]);
      for (size_t k = 0; k < 4; ++k) Half::store(entries[k], a.at(k / 2, k % 2) + lane);
    }
    return;
  }
  const size_t whole = count == kLanes<V> ? size - size % kSide : 0;
  size_t j = 0;
  RealOf<V>* to = a.origin;
  const auto next = [&] {
    j = j + 1 == n ? 0 : j + 1;
    return std::exchange(to, to + (j == 0 ? a.row - (n - 1) * kLanes<V> : kLanes<V>));
  };
  for (size_t k = 0; k < whole; k += kSide) {
    RealOf<V>* places[kSide];
#pragma GCC unroll 16
    for (RealOf<V>*& place : places) place = next();
    for (size_t lane = 0; lane < kLanes<V>; lane += kSide) {
      hn::Vec<decltype(tag)> square[kSide];
#pragma GCC unroll 16
      for (size_t i = 0; i < kSide; ++i)
        square[i] = hn::LoadU(tag, matrices + (lane + i) * size + k);
      transpose(tag, square);
#pragma GCC unroll 16
      for (size_t i = 0; i < kSide; ++i) Half::store(square[i], places[i] + lane);
    }
  }
  for (size_t k = whole; k < size; ++k) {
    RealOf<V>* place = next();
    const RealOf<V>* from = matrices + k;
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kLanes<V>; ++lane, from += lane < count ? size : 0)
      place[lane] = *from;
  }
}

template <class V>
struct Screening {
  V scale;  // a power of two; 0 in a lane that was emptied, since lanes cannot solve its matrix
  Mask<V> uneven;  // some row's norm is over four times its column's, or under a quarter of it
  bool has_zeros;
};

/// Scales each matrix so that its largest entry is from 1 to 2.
template <class V>
HWY_INLINE Screening<V> normalise(const Grid<V> a, Scratch<V> scratch) {
  using Limits = std::numeric_limits<RealOf<V>>;
  const size_t n = a.order;
  const V huge = splat<V>(Limits::max() / (4 * kLargestInLanes));  // so no eigenvalue overflows
  const Row<V> rows = scratch.take(n);
  const Row<V> columns = scratch.take(n);
  V largest = zero<V>();
  V smallest = huge;
  V total = zero<V>();  // which a NaN cannot escape
  for (size_t i = 0; i < n; ++i) {
    total = total + sum_of<V>(0, n, [&](size_t j, V sum) HWY_ATTR {
              const V x = Abs(a(i, j));
              largest = Max(largest, x);
              smallest = Min(smallest, x);
              return sum + x;
            });
    columns.set(i, zero<V>());
  }
  const bool has_zeros = any<V>(smallest == zero<V>());
  if (has_zeros) {
    smallest = huge;
    for (size_t i = 0; i < n; ++i) {
      for (size_t j = 0; j < n; ++j)
        smallest = Min(smallest, IfThenElse(a(i, j) == zero<V>(), huge, Abs(a(i, j))));
    }
  }
  largest = IfThenElse(largest == zero<V>(), splat<V>(1), largest);
  V scale = Lanes<V>::normaliser(largest);
  const auto usable =
      And(And(And(huge > largest, total > splat<V>(-1)), largest > splat<V>(Limits::min())),
          smallest * scale > splat<V>(kWidestRange<V>));
  scale = IfThenElseZero(usable, scale);
  for (size_t i = 0; i < n; ++i) {
    rows.set(i, sum_of<V>(0, n, [&](size_t j, V sum) HWY_ATTR {
               const V x = IfThenElseZero(usable, a(i, j) * scale);
               store(x, a.at(i, j));
               columns.set(j, MulAdd(x, x, columns[j]));
               return MulAdd(x, x, sum);
             }));
  }
  auto uneven = scale < scale;
  for (size_t i = 0; i < n; ++i)
    uneven = Or(uneven, Max(rows[i], columns[i]) > splat<V>(16) * Min(rows[i], columns[i]));
  return {scale, uneven, has_zeros};
}

/// Applies isolate() to the lanes in which some row or column is zero off the diagonal.
template <class V>
HWY_NOINLINE void isolate_lanes(const Grid<V> a, size_t count) {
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
  for_each_lane<V>(least == zero<V>(), count,
                   [&](size_t lane) { isolate(a.at(0, 0) + lane, a.order, a.row, kLanes<V>); });
}

/// Lists the roots of each lane, and undoes the scale. Lanes that have none get nonsense.
template <class V>
HWY_INLINE void read_roots(const Roots<V>& roots, size_t n, V scale, Scratch<V> scratch,
                           std::complex<RealOf<V>>* values, size_t count) {
  // Every entry writes its conjugate and then itself, so that there is no branch to mispredict. One
  // that stands for nothing goes to the first place, which is written last.
  const V unscale = Lanes<V>::normaliser(scale);
  const Row<V> entries = scratch.take(5 * roots.size);
  V place = zero<V>();
  for (size_t i = 0; i < roots.size; ++i) {
    const auto present = roots.counts[i] > zero<V>();
    const V im = roots[i].im * unscale;
    entries.set(5 * i, roots[i].re * unscale + zero<V>());
    entries.set(5 * i + 1, im + zero<V>());
    entries.set(5 * i + 2, zero<V>() - im);
    entries.set(5 * i + 3, IfThenElseZero(present, place));
    place = place + roots.counts[i];
    entries.set(5 * i + 4, IfThenElseZero(present, place - splat<V>(1)));
  }
  for (size_t i = roots.size; i-- > 0;) {
    const RealOf<V>* entry = entries.from(5 * i).data;
    std::complex<RealOf<V>>* to = values;
#pragma GCC unroll 4
    for (size_t lane = 0; lane < count; ++lane, ++entry, to += n) {
      const RealOf<V> re = entry[0];
      to[static_cast<std::ptrdiff_t>(entry[4 * kLanes<V>])] = {re, entry[2 * kLanes<V>]};
      to[static_cast<std::ptrdiff_t>(entry[3 * kLanes<V>])] = {re, entry[kLanes<V>]};
    }
  }
}

/// Solves the diagonal blocks of order 1 and 2, and undoes the scale. Writes real and imaginary
/// parts in turn.
template <class V>
HWY_INLINE void solve_blocks(const Grid<V> a, V scale, const Row<V> parts) {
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
      // Each real value is its own diagonal entry and a move, so a large one cannot swamp a small.
      const V divisor = half_gap + with_sign_of(root, half_gap);
      const V move = IfThenZeroElse(divisor == zero<V>(), coupling / divisor);
      const V mean = corner + half_gap;
      re = IfThenElse(single, re, IfThenElse(complex, mean, a(i, i) + move));
      im = IfThenElse(single, im, IfThenElseZero(complex, root));
      second_re = IfThenElse(single, corner, IfThenElse(complex, mean, corner - move));
      second_im = IfThenZeroElse(single, Neg(im));
    }
    // Adding 0 turns −0 into 0, whose sign is all that a neighbour could have changed.
    parts.set(2 * i, re * unscale + zero<V>());
    parts.set(2 * i + 1, im * unscale + zero<V>());
  }
}

template <class V>
HWY_INLINE void read_lane(const RealOf<V>* parts, size_t lane, size_t n,
                          std::complex<RealOf<V>>* values) {
  for (size_t i = 0; i < n; ++i)
    values[i] = {parts[2 * i * kLanes<V> + lane], parts[(2 * i + 1) * kLanes<V> + lane]};
}

/// Solves matrices of order 1 or 2.
template <class V>
HWY_INLINE void read_all(const Grid<V> a, V scale, RealOf<V>* parts,
                         std::complex<RealOf<V>>* values, size_t count) {
  using Half = typename Lanes<V>::Half;
  solve_blocks(a, scale, Row<V>{parts});
  if (a.order == 2 && count == kLanes<V>) {
    for (size_t lane = 0; lane < count; lane += Half::kCount) {
      const auto part = [&](size_t k) HWY_ATTR { return Half::load(parts + k * kLanes<V> + lane); };
      hn::StoreInterleaved4(part(0), part(1), part(2), part(3), typename Half::Tag(),
                            reinterpret_cast<RealOf<V>*>(values + 2 * lane));
    }
    return;
  }
  for (size_t lane = 0; lane < count; ++lane)
    read_lane<V>(parts, lane, a.order, values + lane * a.order);
}

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
