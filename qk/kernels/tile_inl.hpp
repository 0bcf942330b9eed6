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

/// The factors of a product with `rows` rows. Entry (i, k) of `a` is a[32·i + k], or a[32·k + i] if
/// it is transposed. An untransposed `a` may continue over several panels.
struct Factors {
  const float* a;
  const float* b;
  size_t rows;
  size_t depth = kW;
  size_t a_panels = 1;
  size_t a_gap = 0;  // floats from one panel to the next
  size_t b_gap = 0;
};

/// Where a causal mask has zeroed `a`, so that a tile can skip that depth.
enum class Zeros {
  None,
  PastDiagonal,    // a(i, k) = 0 for k > i + depth − rows
  BeforeDiagonal,  // a(i, k) = 0 for k < i + depth − rows
};

/// One vector of a product.
struct Place {
  size_t row;
  size_t column;  // within its panel
  size_t panel;

  [[nodiscard]] size_t offset(size_t gap = 0) const { return panel * gap + row * kW + column; }
};

// Rows × (two vectors in each of Wide panels), all in registers.
template <bool Transposed, Zeros Skip, size_t Wide, size_t Rows, class Start, class Finish>
HWY_INLINE void tile(const Factors& f, size_t row, size_t column, Start start, Finish finish) {
  constexpr size_t kVectors = 2 * Wide;
  const auto place = [&](size_t i) {
    return Place{row + i / kVectors, column + i % 2 * kLanes, i % kVectors / 2};
  };
  Vec sums[Rows * kVectors];
#pragma GCC unroll 24
  for (size_t i = 0; i < Rows * kVectors; ++i) {
    sums[i] = start(place(i));
    if constexpr (requires { finish.at(Place{}); }) {
      if (kLanes == 16 || i % 2 == 0) hwy::Prefetch(finish.at(place(i)));
    }
  }
  size_t first = 0;
  size_t last = f.depth;
  if (Skip == Zeros::PastDiagonal) last = row + Rows + f.depth - f.rows;
  if (Skip == Zeros::BeforeDiagonal) first = std::max(row + f.depth, f.rows) - f.rows;
  const float* b = f.b + first * kW + column;
  for (size_t panel = 0; panel < f.a_panels; ++panel) {
    const float* a = f.a + panel * f.a_gap + (Transposed ? first * kW + row : row * kW + first);
    const float* next_tile = a + Rows * kW;
    for (const float* end = b + (last - first) * kW; b != end; b += 2 * kW) {
      if (!Transposed) hwy::Prefetch(next_tile);
      if (!Transposed && Rows > 8) hwy::Prefetch(next_tile + 16);
      next_tile += 2 * Rows;
#pragma GCC unroll 2
      for (size_t k = 0; k < 2; ++k, a += Transposed ? kW : 1) {
        Vec right[kVectors];
#pragma GCC unroll 6
        for (size_t v = 0; v < kVectors; ++v)
          right[v] = load(b + v / 2 * f.b_gap + k * kW + v % 2 * kLanes);
#pragma GCC unroll 24
        for (size_t i = 0; i < Rows * kVectors; ++i) {
          sums[i] = hn::MulAdd(splat(a[i / kVectors * (Transposed ? 1 : kW)]), right[i % kVectors],
                               sums[i]);
        }
      }
    }
  }
#pragma GCC unroll 24
  for (size_t i = 0; i < Rows * kVectors; ++i) finish(place(i), sums[i]);
}

/// Calls finish(place, start(place) + Σₖ a(i, k)·b(k, j…)) for each vector of a product that is
/// Wide panels wide. A squarer tile loads less for the same arithmetic, but needs 32 registers.
template <bool Transposed, Zeros Skip = Zeros::None, size_t Wide = 1, class Start, class Finish>
HWY_NOINLINE void product(const Factors f, Start start, Finish finish) {
  // Tall tiles, then up to two short ones: that covers any multiple of 32 rows.
  constexpr size_t kTall = (kHas32Registers ? 12 : 6) / Wide;
  constexpr size_t kShort = kTall == 12 ? 8 : 4;
  size_t tall = f.rows;
  while (tall % kTall != 0) tall -= kShort;
  for (size_t row = 0; row < tall; row += kTall) {
    for (size_t column = 0; column < kW; column += 2 * kLanes) {
      tile<Transposed, Skip, Wide, kTall>(f, row, column, start, finish);
    }
  }
  for (size_t row = tall; row < f.rows; row += kShort) {
    for (size_t column = 0; column < kW; column += 2 * kLanes) {
      tile<Transposed, Skip, Wide, kShort>(f, row, column, start, finish);
    }
  }
}

/// Calls body(first panel, panels as a constant) for groups as wide as the registers allow.
template <class Body>
HWY_INLINE void in_groups(size_t panels, Body body) {
  size_t first = 0;
  if constexpr (kLanes == 16) {
    for (; first + 2 <= panels; first += 2) body(first, std::integral_constant<size_t, 2>());
  }
  for (; first < panels; ++first) body(first, std::integral_constant<size_t, 1>());
}

struct FromZero {
  HWY_INLINE Vec operator()(Place /*place*/) const { return hn::Zero(kF); }
};
struct FromRow {
  const float* values;
  HWY_INLINE Vec operator()(Place p) const { return load(values + p.panel * kW + p.column); }
};
template <Write How>
struct WriteTo {
  float* out;
  size_t gap = 0;

  [[nodiscard]] float* at(Place p) const { return out + p.offset(gap); }
  HWY_INLINE void operator()(Place p, Vec sum) const {
    store(How == Write::Add ? sum + load(at(p)) : sum, at(p));
  }
};
using StoreTo = WriteTo<Write::Assign>;
using AddTo = WriteTo<Write::Add>;

HWY_INLINE void transpose_block(float* to, const float* from, size_t stride = kW) {
  for (size_t i = 0; i < kW; i += 4) {
    for (size_t j = 0; j < kW; j += 4)
      transpose_4x4(to + j * kW + i, kW, from + i * stride + j, stride);
  }
}

}  // namespace qkspec::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
