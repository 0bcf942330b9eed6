// Float32 helpers for every kernel. Highway includes this once for each instruction set, hence
// the guard that it can toggle.
#if defined(QKSPEC_KERNELS_VECTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_KERNELS_VECTOR_INL
#undef QKSPEC_KERNELS_VECTOR_INL
#else
#define QKSPEC_KERNELS_VECTOR_INL
#endif

#include <hwy/highway.h>

#include <cstddef>

HWY_BEFORE_NAMESPACE();
namespace qkspec::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;

inline constexpr hn::CappedTag<float, 16> kF;
// Keep these in plain arrays: on Arm, std::array's constructor is built for another target.
using Vec = hn::Vec<decltype(kF)>;
inline constexpr size_t kLanes = hn::MaxLanes(kF);
inline constexpr bool kHas32Registers = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64;
inline constexpr float kLog2E = 1.44269504088896341F;

HWY_INLINE Vec load(const float* from) { return hn::LoadU(kF, from); }
HWY_INLINE void store(Vec value, float* to) { hn::StoreU(value, kF, to); }
HWY_INLINE Vec splat(float value) { return hn::Set(kF, value); }
HWY_INLINE float lane_sum(Vec value) { return hn::GetLane(hn::SumOfLanes(kF, value)); }
HWY_INLINE float lane_max(Vec value) { return hn::GetLane(hn::MaxOfLanes(kF, value)); }

/// 2ˣ for x ≤ 0, to 2e-7 relative; NaN stays NaN. Below 2⁻⁶⁴ the result is exactly 0: such a
/// weight vanishes in any float32 sum beside the largest, which is 1, and keeping it would breed
/// subnormal products, which some CPUs handle a hundred times more slowly.
HWY_INLINE Vec exp2_nonpositive(Vec x) {
  const hn::RebindToSigned<decltype(kF)> integers;
  const Vec rounder = splat(0x1.8p23F + 127);  // leaves the biased exponent in the low bits
  const Vec shifted = x + rounder;
  const Vec f = x - (shifted - rounder);
  // The minimax polynomial for 2^f on [−½, ½] among those that are 1 at 0.
  Vec p = hn::MulAdd(f, splat(0.00132647272F), splat(0.00967151281F));
  p = hn::MulAdd(p, f, splat(0.0555073374F));
  p = hn::MulAdd(p, f, splat(0.240222421F));
  p = hn::MulAdd(p, f, splat(0.693146978F));
  p = hn::MulAdd(p, f, splat(1));
  const Vec power = hn::BitCast(kF, hn::ShiftLeft<23>(hn::BitCast(integers, shifted)));
  return hn::IfThenZeroElse(x < splat(-64), p * power);
}

/// The normal density, without its constant factor.
HWY_INLINE Vec bell(Vec x) { return exp2_nonpositive(x * x * splat(-0.5F) * splat(kLog2E)); }
inline constexpr float kBellFactor = 0.39894228F;

/// The normal distribution function, to 1e-7: Abramowitz and Stegun's formula 26.2.17.
HWY_INLINE Vec normal_distribution(Vec x) {
  const Vec t = splat(1) / hn::MulAdd(hn::Abs(x), splat(0.2316419F), splat(1));
  Vec p = hn::MulAdd(t, splat(1.330274429F), splat(-1.821255978F));
  p = hn::MulAdd(p, t, splat(1.781477937F));
  p = hn::MulAdd(p, t, splat(-0.356563782F));
  p = hn::MulAdd(p, t, splat(0.319381530F));
  const Vec tail = p * t * splat(kBellFactor) * bell(x);
  return hn::IfThenElse(x < hn::Zero(kF), tail, splat(1) - tail);
}

/// to(j, i) = from(i, j) for a 4×4 block.
HWY_INLINE void transpose_4x4(float* to, size_t to_stride, const float* from, size_t from_stride) {
#if HWY_TARGET == HWY_SCALAR
  for (size_t i = 0; i < 16; ++i) to[i % 4 * to_stride + i / 4] = from[i / 4 * from_stride + i % 4];
#else
  const hn::Full128<float> four;
  const auto r0 = hn::LoadU(four, from);
  const auto r1 = hn::LoadU(four, from + from_stride);
  const auto r2 = hn::LoadU(four, from + 2 * from_stride);
  const auto r3 = hn::LoadU(four, from + 3 * from_stride);
  const auto low_even = hn::InterleaveLower(four, r0, r2);
  const auto low_odd = hn::InterleaveLower(four, r1, r3);
  const auto high_even = hn::InterleaveUpper(four, r0, r2);
  const auto high_odd = hn::InterleaveUpper(four, r1, r3);
  hn::StoreU(hn::InterleaveLower(four, low_even, low_odd), four, to);
  hn::StoreU(hn::InterleaveUpper(four, low_even, low_odd), four, to + to_stride);
  hn::StoreU(hn::InterleaveLower(four, high_even, high_odd), four, to + 2 * to_stride);
  hn::StoreU(hn::InterleaveUpper(four, high_even, high_odd), four, to + 3 * to_stride);
#endif
}

}  // namespace qkspec::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
