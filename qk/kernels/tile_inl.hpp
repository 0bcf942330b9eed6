// The register-tiled product that every panel kernel is made of.
#if defined(QKSPEC_KERNELS_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_KERNELS_TILE_INL
#undef QKSPEC_KERNELS_TILE_INL
#else
#define QKSPEC_KERNELS_TILE_INL
#endif

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>

#include "qk/kernels/panels.hpp"
#include "qk/kernels/vector_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::kernels::HWY_NAMESPACE {

inline constexpr size_t kW = kPanelWidth;
inline constexpr size_t kTileRows = kHas32Registers ? 12 : 6;

/// The factors of a rows × 32 product. Row i of `a` is a[32·i + k], or a[32·k + i] if transposed.
/// An untransposed `a` may continue over several panels, `gap` floats apart; `b` is one panel.
struct Factors {
  const float* a;
  const float* b;
  size_t rows;
  size_t depth = kW;
  size_t panels = 1;
  size_t gap = 0;
};

/// Where a causal mask has zeroed `a`, so that a tile can skip that depth.
enum class Zeros {
  None,
  PastDiagonal,    // a(i, k) = 0 for k > i + depth − rows
  BeforeDiagonal,  // a(i, k) = 0 for k < i + depth − rows
};

template <bool Transposed, Zeros Skip, size_t Rows, class Start, class Finish>
HWY_INLINE void tile(const Factors& f, size_t row, size_t column, Start start, Finish finish) {
  Vec left[Rows];
  Vec right[Rows];
#pragma GCC unroll 12
  for (size_t r = 0; r < Rows; ++r) {
    left[r] = start(row + r, column);
    right[r] = start(row + r, column + kLanes);
    if constexpr (requires { finish.out; }) {
      hwy::Prefetch(finish.out + (row + r) * kW + column);
      if (kLanes == 16) hwy::Prefetch(finish.out + (row + r) * kW + 16);
    }
  }
  size_t first = 0;
  size_t last = f.depth;
  if (Skip == Zeros::PastDiagonal) last = row + Rows + f.depth - f.rows;
  if (Skip == Zeros::BeforeDiagonal) first = std::max(row + f.depth, f.rows) - f.rows;
  const float* b = f.b + first * kW + column;
  for (size_t panel = 0; panel < f.panels; ++panel) {
    const float* a = f.a + panel * f.gap + (Transposed ? first * kW + row : row * kW + first);
    const float* next_tile = a + Rows * kW;
    for (const float* end = b + (last - first) * kW; b != end; b += 2 * kW) {
      if (!Transposed) hwy::Prefetch(next_tile);
      if (!Transposed && kLanes == 16) hwy::Prefetch(next_tile + 16);
      next_tile += 2 * Rows;
#pragma GCC unroll 2
      for (size_t k = 0; k < 2; ++k, a += Transposed ? kW : 1) {
        const Vec b_left = load(b + k * kW);
        const Vec b_right = load(b + k * kW + kLanes);
#pragma GCC unroll 12
        for (size_t r = 0; r < Rows; ++r) {
          const Vec x = splat(a[Transposed ? r : r * kW]);
          left[r] = hn::MulAdd(x, b_left, left[r]);
          right[r] = hn::MulAdd(x, b_right, right[r]);
        }
      }
    }
  }
#pragma GCC unroll 12
  for (size_t r = 0; r < Rows; ++r) {
    finish(row + r, column, left[r]);
    finish(row + r, column + kLanes, right[r]);
  }
}

/// Calls finish(i, j, start(i, j) + Σₖ a(i, k)·b(k, j…)) for each vector of the product.
template <bool Transposed, Zeros Skip = Zeros::None, class Start, class Finish>
HWY_NOINLINE void product(const Factors f, Start start, Finish finish) {
  // Full tiles, then up to two of two-thirds the height: that covers any multiple of 32 rows.
  constexpr size_t kShort = kTileRows * 2 / 3;
  size_t tall = f.rows;
  while (tall % kTileRows != 0) tall -= kShort;
  for (size_t row = 0; row < tall; row += kTileRows) {
    for (size_t column = 0; column < kW; column += 2 * kLanes) {
      tile<Transposed, Skip, kTileRows>(f, row, column, start, finish);
    }
  }
  for (size_t row = tall; row < f.rows; row += kShort) {
    for (size_t column = 0; column < kW; column += 2 * kLanes) {
      tile<Transposed, Skip, kShort>(f, row, column, start, finish);
    }
  }
}

struct FromZero {
  HWY_INLINE Vec operator()(size_t /*row*/, size_t /*column*/) const { return hn::Zero(kF); }
};
struct FromRow {
  const float* values;
  HWY_INLINE Vec operator()(size_t /*row*/, size_t column) const { return load(values + column); }
};
struct StoreTo {
  float* out;
  HWY_INLINE void operator()(size_t row, size_t column, Vec sum) const {
    store(sum, out + row * kW + column);
  }
};
struct AddTo {
  float* out;
  HWY_INLINE void operator()(size_t row, size_t column, Vec sum) const {
    store(sum + load(out + row * kW + column), out + row * kW + column);
  }
};

HWY_INLINE void transpose_block(float* to, const float* from) {
  for (size_t i = 0; i < kW; i += 4) {
    for (size_t j = 0; j < kW; j += 4) transpose_4x4(to + j * kW + i, kW, from + i * kW + j, kW);
  }
}

}  // namespace qkspec::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
