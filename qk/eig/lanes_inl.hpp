// What the batched solver's stages share. Highway includes this once for each instruction set.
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

#include "qk/eig/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;

inline constexpr hn::CappedTag<double, 8> kD;
using Vec = hn::Vec<decltype(kD)>;
inline constexpr size_t kLanes = hn::MaxLanes(kD);
inline constexpr bool kHas32Registers = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64;

/// A sum of squares under this is taken as zero, well before it loses digits to underflow.
inline constexpr double kTinySquare = 0x1p-960;

HWY_INLINE Vec load(const double* from) { return hn::Load(kD, from); }
HWY_INLINE void store(Vec value, double* to) { hn::Store(value, kD, to); }
HWY_INLINE Vec splat(double value) { return hn::Set(kD, value); }
HWY_INLINE Vec splat_index(size_t index) {
  return splat(static_cast<double>(static_cast<int>(index)));
}
HWY_INLINE Vec zero() { return hn::Zero(kD); }
HWY_INLINE Vec with_sign_of(Vec magnitude, Vec x) {
  return hn::IfThenElse(x < zero(), hn::Neg(magnitude), magnitude);
}

/// A view that the compiler can keep in registers.
struct Grid {
  explicit Grid(Interleaved& m) : origin(m.at(0, 0)), row(m.stride * kLanes), order(m.order) {}
  [[nodiscard]] double* at(size_t i, size_t j) const { return origin + i * row + j * kLanes; }
  HWY_INLINE Vec operator()(size_t i, size_t j) const { return load(at(i, j)); }

  double* origin;
  size_t row;
  size_t order;
};

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
