// Hyman's recurrence for large matrices, taken one at a time with a point in each lane. One matrix
// fits in a nearer cache than a vector of them, and pays only for the points that it needs.
#if defined(QKSPEC_EIG_HYMAN_EACH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_EIG_HYMAN_EACH_INL
#undef QKSPEC_EIG_HYMAN_EACH_INL
#else
#define QKSPEC_EIG_HYMAN_EACH_INL
#endif

#include <cstdint>

#include "qk/eig/laguerre_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

/// A copy of each lane's matrix, in the order in which the recurrence reads it.
template <class V>
class EachDeterminant {
 public:
  using T = RealOf<V>;

  /// Whether a matrix has enough points to fill the lanes many times over.
  static constexpr bool suits(size_t order) {
    return Lanes<V>::kVectors == 1 && order >= std::max<size_t>(12 * kLanes<V>, 48);
  }
  /// The vectors of scratch space that it takes.
  static constexpr size_t size(size_t order) {
    return suits(order) ? length(order) + 2 * (order + 1) : 0;
  }

  EachDeterminant(size_t order, Scratch<V>& scratch)
      : order_(order), memory_(scratch.take(size(order))) {}

  /// Copies the upper triangles, and the divisor of each row.
  HWY_NOINLINE void copy(const Grid<V> h, const Row<V> divisors) const {
    const size_t step = length(order_);
    T* to = entries(0);
    const auto put = [&](const T* from) {
#pragma GCC unroll 16
      for (size_t lane = 0; lane < kLanes<V>; ++lane) to[lane * step] = from[lane];
      ++to;
    };
    for (size_t end = order_, rows = 0; end > 0; end -= rows) {
      rows = end % kRows == 0 ? kRows : 1;
      for (size_t j = order_; j-- > end - rows;) {
        for (size_t i = std::min(end, j + 1); i-- > end - rows;) put(h.at(i, j));
        if (j < end) put(divisors.from(j).data);
      }
    }
  }

  /// Writes the determinant at each root that is `open`, as real and imaginary parts in turn.
  HWY_NOINLINE void at(const Roots<V>& roots, const Row<V> open, double seed,
                       const Row<V> values) const {
    std::fill_n(values.data, 2 * roots.size * kLanes<V>, 0);
    for (size_t lane = 0; lane < kLanes<V>; ++lane) {
      // A slot is one complex point or two real ones, as the places of its two numbers.
      std::array<size_t, 2> slots[kLargestInLanes + 4];
      size_t count = 0;
      size_t half_full = SIZE_MAX;
      for (size_t i = 0; i < roots.size; ++i) {
        if (open.from(i).data[lane] == 0) continue;
        const size_t place = 2 * i * kLanes<V> + lane;
        if (roots.counts.from(i).data[lane] > 1) {
          slots[count++] = {place, place + kLanes<V>};
        } else if (half_full == SIZE_MAX) {
          half_full = count;
          slots[count++] = {place, place};
        } else {
          slots[std::exchange(half_full, SIZE_MAX)][1] = place;
        }
      }
      for (size_t first = 0; first < count; first += kLanes<V>) {
        solve_slots(lane, {slots + first, std::min(kLanes<V>, count - first)}, roots.places.data,
                    splat<V>(seed), values.data);
      }
    }
  }

 private:
  static constexpr size_t kRows = 6;

  // Multiplies two numbers as one complex number, or, where `across` is 0, each by its own real.
  struct Points {
    V first;
    V second;
    V across;
  };

  static constexpr size_t length(size_t order) { return order * (order + 3) / 2; }
  [[nodiscard]] T* entries(size_t lane) const {
    return memory_.from(2 * (order_ + 1)).data + lane * length(order_);
  }

  HWY_INLINE void solve_slots(size_t lane, std::span<const std::array<size_t, 2>> slots,
                              const T* places, V seed, T* values) const {
    alignas(64) T parts[4][kLanes<V>];
    for (size_t s = 0; s < kLanes<V>; ++s) {
      const auto [first, second] = slots[std::min(s, slots.size() - 1)];
      const bool complex = second == first + kLanes<V>;
      parts[0][s] = places[first];
      parts[1][s] = places[complex ? first : second];
      parts[2][s] = complex ? places[second] : 0;
      parts[3][s] = complex ? 0 : 1;
    }
    const Points z{load<V>(parts[0]), load<V>(parts[1]), load<V>(parts[2])};
    const Row<V> x = memory_;
    const size_t n = order_;
    x.set(2 * n, seed);
    x.set(2 * n + 1, seed * load<V>(parts[3]));
    const T* h = entries(lane);
    size_t end = n;
    for (; end % kRows != 0; --end) solve_rows<1>(h, x, n, end, z);
    for (; end > 0; end -= kRows) solve_rows<kRows>(h, x, n, end, z);
    for (size_t s = 0; s < slots.size(); ++s) {
      values[slots[s][0]] = x.data[s];
      values[slots[s][1]] = x.data[kLanes<V> + s];
    }
  }

  // Solves the rows end − Rows … end − 1, and moves h past them. Entry j of x is in place j + 1.
  template <size_t Rows>
  static HWY_INLINE void solve_rows(const T*& h, const Row<V> x, size_t order, size_t end,
                                    const Points& z) {
    V first[Rows];
    V second[Rows];
#pragma GCC unroll 8
    for (size_t r = 0; r < Rows; ++r) first[r] = second[r] = zero<V>();
    const auto take_column = [&](Complex<V> entry, size_t first_row) HWY_ATTR {
#pragma GCC unroll 8
      for (size_t r = 0; r < Rows; ++r) {
        if (r < first_row) continue;
        const V factor = Lanes<V>::splat(*h++);
        first[r] = NegMulAdd(factor, entry.re, first[r]);
        second[r] = NegMulAdd(factor, entry.im, second[r]);
      }
    };
    for (size_t j = order; j > end; --j) take_column({x[2 * j], x[2 * j + 1]}, 0);
    Complex<V> newest{x[2 * end], x[2 * end + 1]};
#pragma GCC unroll 8
    for (size_t r = 0; r < Rows; ++r) {
      const V diagonal = Lanes<V>::splat(*h++);
      take_column(newest, r + 1);
      const V divisor = Lanes<V>::splat(*h++);
      newest = {
          MulAdd(z.first - diagonal, newest.re, NegMulAdd(z.across, newest.im, first[r])) * divisor,
          MulAdd(z.second - diagonal, newest.im, MulAdd(z.across, newest.re, second[r])) * divisor};
      x.set(2 * (end - 1 - r), newest.re);
      x.set(2 * (end - 1 - r) + 1, newest.im);
    }
  }

  size_t order_;
  Row<V> memory_;  // x, and then the copies
};

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
