#include "qk/eig/lanes.hpp"

#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qk/eig/lanes.cpp"
#include <hwy/foreach_target.h>

#include "qk/eig/francis_inl.hpp"
#include "qk/eig/reduce_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

size_t lane_count() { return kLanes; }

Magnitudes magnitudes(const double* values, size_t count) {
  const Vec infinity = splat(std::numeric_limits<double>::infinity());
  Vec largest = zero();
  Vec least = infinity;
  Vec smallest = infinity;
  Vec poison = zero();  // turns NaN at any entry that is not finite
  for (size_t i = 0; i < count;) {
    const bool whole = i + kLanes <= count;
    const Vec x = hn::Abs(whole ? hn::LoadU(kD, values + i) : splat(values[i]));
    i += whole ? kLanes : 1;
    largest = hn::Max(largest, x);
    least = hn::Min(least, x);
    smallest = hn::Min(smallest, hn::IfThenElse(x == zero(), infinity, x));
    poison += x * zero();
  }
  return {hn::GetLane(hn::MaxOfLanes(kD, largest) + hn::SumOfLanes(kD, poison)),
          hn::GetLane(hn::MinOfLanes(kD, smallest)), hn::GetLane(hn::MinOfLanes(kD, least)) == 0};
}

unsigned reduce_lanes(Interleaved& matrices, int patience) {
  const Grid a(matrices);
  balance(a);
  reduce_to_hessenberg(a);
  return iterate(a, patience);
}

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qkspec::eig {

HWY_EXPORT(lane_count);
HWY_EXPORT(magnitudes);
HWY_EXPORT(reduce_lanes);

std::size_t lane_count() { return HWY_DYNAMIC_DISPATCH(lane_count)(); }
Magnitudes magnitudes(const double* values, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(magnitudes)(values, count);
}
unsigned reduce_lanes(Interleaved& matrices, int patience) {
  return HWY_DYNAMIC_DISPATCH(reduce_lanes)(matrices, patience);
}

}  // namespace qkspec::eig
#endif
