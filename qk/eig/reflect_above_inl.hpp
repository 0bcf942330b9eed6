// The rows that the reduction has finished with are only multiplied by its reflectors, and nothing
// waits for them. So they take several at a time, for one trip through the caches.
#if defined(QKSPEC_EIG_REFLECT_ABOVE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_EIG_REFLECT_ABOVE_INL
#undef QKSPEC_EIG_REFLECT_ABOVE_INL
#else
#define QKSPEC_EIG_REFLECT_ABOVE_INL
#endif

#include "qk/eig/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

/// What a vector holds: one entry of several matrices, or several entries of one matrix's row.
enum class Layout { Interleaved, Plain };

inline constexpr size_t kPanel = 4;

/// The reflectors of kPanel columns, from `column` on. They are zero outside vectors first … end
/// − 1.
template <class V>
struct Panel {
  Row<V> v[kPanel];
  size_t column;
  size_t first;
  size_t end;
};

template <Layout How, class V>
HWY_INLINE V whole_sum(V sum) {
  return How == Layout::Plain ? SumOfLanes(typename Lanes<V>::Tag(), sum) : sum;
}

// Multiplies some rows from the right. Row i has had the reflectors before the ith already.
template <size_t Rows, Layout How, class V>
HWY_INLINE void reflect_rows(const Grid<V> a, size_t top, const Panel<V> panel, const V* overlaps) {
  V y[Rows * kPanel];
#pragma GCC unroll 16
  for (V& sum : y) sum = zero<V>();
  for (size_t j = panel.first; j < panel.end; ++j) {
#pragma GCC unroll 16
    for (size_t i = 0; i < Rows * kPanel; ++i)
      y[i] = MulAdd(a(top + i % Rows, j), panel.v[i / Rows][j], y[i]);
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < Rows * kPanel; ++i) {
    const size_t p = i / Rows;
    y[i] = whole_sum<How>(y[i]);
#pragma GCC unroll 4
    for (size_t q = 0; q < p; ++q)
      y[i] = NegMulAdd(y[q * Rows + i % Rows], overlaps[q * kPanel + p], y[i]);
    if (top + i % Rows > panel.column + p) y[i] = zero<V>();
  }
  for (size_t j = panel.first; j < panel.end; ++j) {
    V x[Rows];
#pragma GCC unroll 4
    for (size_t r = 0; r < Rows; ++r) x[r] = a(top + r, j);
#pragma GCC unroll 16
    for (size_t i = 0; i < Rows * kPanel; ++i)
      x[i % Rows] = NegMulAdd(y[i], panel.v[i / Rows][j], x[i % Rows]);
#pragma GCC unroll 4
    for (size_t r = 0; r < Rows; ++r) store(x[r], a.at(top + r, j));
  }
}

/// Applies the panel to the rows down to its last.
template <Layout How, class V>
HWY_NOINLINE void reflect_above(const Grid<V> a, const Panel<V> panel) {
  constexpr size_t kRows = kHas32Registers ? 4 : 3;
  V overlaps[kPanel * kPanel];
#pragma GCC unroll 16
  for (V& sum : overlaps) sum = zero<V>();
  for (size_t j = panel.first; j < panel.end; ++j) {
#pragma GCC unroll 16
    for (size_t i = 0; i < kPanel * kPanel; ++i) {
      if (i / kPanel < i % kPanel)
        overlaps[i] = MulAdd(panel.v[i / kPanel][j], panel.v[i % kPanel][j], overlaps[i]);
    }
  }
#pragma GCC unroll 16
  for (V& sum : overlaps) sum = whole_sum<How>(sum);
  const size_t rows = std::min(panel.column + kPanel, a.order);
  size_t i = 0;
  for (; i + kRows <= rows; i += kRows) reflect_rows<kRows, How>(a, i, panel, overlaps);
  for (; i < rows; ++i) reflect_rows<1, How>(a, i, panel, overlaps);
}

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
