// Francis's QR iteration, in which each lane deflates and shifts on its own. The deflation test and
// the choice of shifts are the ones that LAPACK documents for DLAHQR.
#if defined(QKSPEC_EIG_FRANCIS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_EIG_FRANCIS_INL
#undef QKSPEC_EIG_FRANCIS_INL
#else
#define QKSPEC_EIG_FRANCIS_INL
#endif

#include <hwy/aligned_allocator.h>

#include <limits>

#include "qk/eig/sweep_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

// Zeroes each subdiagonal entry, up to row `last`, that is negligible beside its neighbours on the
// diagonal, and whose product with the entry opposite is too (Ahues and Tisseur, 1997).
HWY_INLINE void split(const Grid a, size_t last) {
  const Vec ulp = splat(std::numeric_limits<double>::epsilon());
  const Vec tiny = splat(0x1p-470);
  for (size_t k = 1; k <= last; ++k) {
    const Vec below = hn::Abs(a(k, k - 1));
    Vec scale = hn::Abs(a(k - 1, k - 1)) + hn::Abs(a(k, k));
    const Vec neighbours = hn::Abs(load(a.at(k - 1, k - 1) - kLanes)) + hn::Abs(a(k + 1, k));
    scale = hn::IfThenElse(scale == zero(), neighbours, scale);
    const Vec coupling = below * hn::Abs(a(k - 1, k));
    const Vec separation = hn::Abs(a(k, k) * (a(k - 1, k - 1) - a(k, k)));
    const auto negligible =
        hn::And(below <= ulp * scale, coupling <= hn::Max(tiny * tiny, ulp * separation));
    store(hn::IfThenZeroElse(hn::Or(negligible, below <= tiny), a(k, k - 1)), a.at(k, k - 1));
  }
}

// Each lane's lowest unreduced block of order 3 or more, at or above `bottom`; −1 if it has none.
struct Blocks {
  Vec top;
  Vec bottom;
};

HWY_INLINE Blocks find_blocks(const Grid a, size_t last, Vec bottom) {
  Blocks blocks{splat(-1), splat(-1)};
  Vec top = zero();
  Vec k = splat(1);
  for (size_t row = 1; row <= last; ++row, k += splat(1)) {
    top = hn::IfThenElse(a(row, row - 1) == zero(), k, top);
    const auto unreduced = hn::And(k - top > splat(1), k <= bottom);
    blocks = {hn::IfThenElse(unreduced, top, blocks.top),
              hn::IfThenElse(unreduced, k, blocks.bottom)};
  }
  return blocks;
}

// Entries at fixed offsets from a different place on the diagonal in each lane.
class Corners {
 public:
  Corners(const Grid a, Vec place) : row_(a.row) {
    alignas(64) std::array<double, kLanes> places;
    store(hn::Max(place, zero()), places.data());
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const auto k = static_cast<size_t>(static_cast<int>(places[lane]));
      corners_[lane] = a.at(k, k) + lane;
    }
  }

  HWY_INLINE Vec operator()(size_t i, size_t j) const {
    alignas(64) std::array<double, kLanes> values;
    for (size_t lane = 0; lane < kLanes; ++lane)
      values[lane] = corners_[lane][i * row_ + j * kLanes];
    return load(values.data());
  }

 private:
  size_t row_;
  std::array<const double*, kLanes> corners_{};
};

// The direction of the first column of (H − σ)(H − σ̄). σ is an eigenvalue of the block's last 2 ×
// 2, the nearer to its corner if they are real. Every tenth sweep without a deflation takes an ad
// hoc σ instead, from the bottom and the top in turn, to break a stall.
HWY_INLINE Triple first_column(const Grid a, Blocks blocks, Vec stalled) {
  const Corners head(a, blocks.top);
  const Corners foot(a, blocks.bottom - splat(2));
  const Vec h00 = head(0, 0);
  const Vec h10 = head(1, 0);
  const Vec h21 = head(2, 1);
  const Vec corner = foot(2, 2);
  const Vec below = foot(2, 1);
  const Vec half_gap = splat(0.5) * (foot(1, 1) - corner);
  const Vec discriminant = hn::MulAdd(half_gap, half_gap, foot(1, 2) * below);
  const Vec root = hn::Sqrt(hn::Abs(discriminant));
  const auto complex = discriminant < zero();
  Vec real = corner + half_gap - hn::IfThenZeroElse(complex, with_sign_of(root, half_gap));
  Vec imaginary = hn::IfThenElseZero(complex, root);

  const Vec tens = stalled / splat(10);
  const auto exceptional = tens == hn::Floor(tens);
  if (!hn::AllFalse(kD, exceptional)) {
    const auto from_bottom = tens == splat(2) * hn::Floor(tens * splat(0.5));
    const Vec size = hn::IfThenElse(from_bottom, hn::Abs(below) + hn::Abs(foot(1, 0)),
                                    hn::Abs(h10) + hn::Abs(h21));
    real = hn::IfThenElse(
        exceptional, hn::MulAdd(splat(0.75), size, hn::IfThenElse(from_bottom, corner, h00)), real);
    imaginary = hn::IfThenElse(exceptional, splat(0.6614378277661477) * size, imaginary);  // √7/4
  }

  const Vec offset = h00 - real;
  const Vec scale =
      splat(1) / hn::Max(hn::Abs(offset) + imaginary + hn::Abs(h10), splat(kTinySquare));
  const Vec lead = h10 * scale;
  const Triple column{
      lead * head(0, 1) + offset * (offset * scale) + imaginary * (imaginary * scale),
      lead * (offset + (head(1, 1) - real)), lead * h21};
  const Vec unit = splat(1) / hn::Max(hn::Abs(column.x) + hn::Abs(column.y) + hn::Abs(column.z),
                                      splat(kTinySquare));
  return {column.x * unit, column.y * unit, column.z * unit};
}

/// Takes Hessenberg matrices to the form that reduce_lanes promises, with the same result.
HWY_INLINE unsigned iterate(const Grid a, int patience) {
  size_t last = a.order - 1;
  Vec bottom = splat_index(last);
  Vec stalled = zero();  // sweeps since the lane's last deflation, counting the coming one
  auto failed = hn::FirstN(kD, 0);
  const auto chain = hwy::AllocateAligned<Reflector>(a.order);
  if (!chain) throw std::bad_alloc();
  while (true) {
    split(a, last);
    Blocks blocks = find_blocks(a, last, bottom);
    stalled = hn::IfThenElseZero(blocks.bottom == bottom, stalled) + splat(1);
    failed = hn::Or(failed, hn::And(blocks.bottom > zero(), stalled > splat(patience)));
    blocks.top = hn::IfThenElse(failed, splat(-1), blocks.top);
    bottom = blocks.bottom = hn::IfThenElse(failed, splat(-1), blocks.bottom);
    const double lowest = hn::GetLane(hn::MaxOfLanes(kD, bottom));
    if (lowest < 0) break;
    last = static_cast<size_t>(lowest);
    const Vec tops = hn::IfThenElse(blocks.top < zero(), splat(lowest), blocks.top);
    sweep(a, static_cast<size_t>(hn::GetLane(hn::MinOfLanes(kD, tops))), last, blocks.top,
          first_column(a, blocks, stalled), chain.get());
  }
  std::array<std::uint8_t, 8> bits{};
  hn::StoreMaskBits(kD, failed, bits.data());
  return bits[0];
}

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
