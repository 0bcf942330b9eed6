#include "qk/kernels/inference/row_functions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qk/kernels/inference/row_functions.cpp"
#include <hwy/foreach_target.h>

#include "qk/kernels/vector_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::kernels::HWY_NAMESPACE {

constexpr float kLowest = -std::numeric_limits<float>::infinity();

// Calls body(vector) along x, whose last vector is filled out with `fill`. Unless `out` is null,
// what it returns goes there.
template <class Body>
HWY_INLINE void along(float* out, ConstSpan x, float fill, Body body) {
  size_t i = 0;
  for (; i + kLanes <= x.size(); i += kLanes) {
    const Vec result = body(load(&x[i]));
    if (out != nullptr) store(result, out + i);
  }
  if (i == x.size()) return;
  std::array<float, kLanes> last;
  last.fill(fill);
  std::copy_n(&x[i], x.size() - i, last.data());
  store(body(load(last.data())), last.data());
  if (out != nullptr) std::copy_n(last.data(), x.size() - i, out + i);
}

template <class Body>
HWY_INLINE void in_place(Span x, Body body) {
  along(x.data(), x, 0, body);
}

float standardise(Span out, ConstSpan x, bool centre, float epsilon) {
  const auto size = static_cast<float>(x.size());
  Vec sum = hn::Zero(kF);
  if (centre) along(nullptr, x, 0, [&](Vec v) HWY_ATTR { return sum += v; });
  const float mean = lane_sum(sum) / size;
  // Kahan's summation, since one square can be a hundred million times the others.
  Vec squares = hn::Zero(kF);
  Vec lost = hn::Zero(kF);
  along(nullptr, x, mean, [&](Vec v) HWY_ATTR {
    const Vec term = hn::MulAdd(v - splat(mean), v - splat(mean), lost);
    const Vec total = squares + term;
    lost = term - (total - squares);
    return squares = total;
  });
  const float scale = 1 / std::sqrt(lane_sum(squares) / size + epsilon);
  along(out.data(), x, 0, [=](Vec v) HWY_ATTR { return (v - splat(mean)) * splat(scale); });
  return scale;
}

void scale_and_shift(Span x, const float* gain, const float* bias) {
  for (size_t i = 0; i < x.size(); ++i) x[i] = x[i] * gain[i] + (bias != nullptr ? bias[i] : 0);
}

HWY_INLINE Vec exp_nonpositive(Vec x) { return exp2_nonpositive(x * splat(kLog2E)); }

HWY_INLINE Vec sigmoid(Vec x) {
  const Vec small = exp_nonpositive(hn::Neg(hn::Abs(x)));
  return hn::IfThenElse(x < hn::Zero(kF), small, splat(1)) / (splat(1) + small);
}

void activate(Span x, Activation activation) {
  switch (activation) {
    case Activation::Gelu:
      return in_place(x, [](Vec v) HWY_ATTR { return v * normal_distribution(v); });
    case Activation::GeluTanh:  // (1 + tanh u)/2 is the sigmoid of 2u
      return in_place(x, [](Vec v) HWY_ATTR {
        constexpr float kSlope = 1.5957691216F;  // 2·√(2/π)
        return v * sigmoid(v * hn::MulAdd(v * v, splat(kSlope * 0.044715F), splat(kSlope)));
      });
    case Activation::Relu:
      return in_place(x, [](Vec v) HWY_ATTR { return hn::IfThenZeroElse(v < hn::Zero(kF), v); });
    case Activation::Silu:
      return in_place(x, [](Vec v) HWY_ATTR { return v * sigmoid(v); });
  }
}

void soft_cap(Span x, float cap) {
  in_place(x, [=](Vec v) HWY_ATTR {
    const Vec small = exp_nonpositive(hn::Abs(v) * splat(-2 / cap));
    return hn::CopySign(splat(cap) * (splat(1) - small) / (splat(1) + small), v);
  });
}

// The largest x, and the sum of exp(x − that), whose terms go to `out` unless it is null.
HWY_INLINE std::pair<float, float> exponentials(float* out, ConstSpan x) {
  Vec peaks = splat(kLowest);
  along(nullptr, x, kLowest, [&](Vec v) HWY_ATTR { return peaks = hn::Max(peaks, v); });
  const float peak = lane_max(peaks);
  Vec sum = hn::Zero(kF);
  along(out, x, kLowest, [&](Vec v) HWY_ATTR {
    const Vec term = exp_nonpositive(v - splat(peak));
    sum += term;
    return term;
  });
  return {peak, lane_sum(sum)};
}

double log_sum_exp(ConstSpan x) {
  const auto [peak, sum] = exponentials(nullptr, x);
  return peak + std::log(static_cast<double>(sum));
}

void softmax(Span out, ConstSpan x) {
  const float scale = 1 / exponentials(out.data(), x).second;
  for (float& weight : out) weight *= scale;
}

}  // namespace qkspec::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qkspec::kernels {

HWY_EXPORT(standardise);
HWY_EXPORT(scale_and_shift);
HWY_EXPORT(activate);
HWY_EXPORT(soft_cap);
HWY_EXPORT(log_sum_exp);
HWY_EXPORT(softmax);

float standardise(Span out, ConstSpan x, bool centre, float epsilon) {
  return HWY_DYNAMIC_DISPATCH(standardise)(out, x, centre, epsilon);
}
void scale_and_shift(Span x, const float* gain, const float* bias) {
  HWY_DYNAMIC_DISPATCH(scale_and_shift)(x, gain, bias);
}
void activate(Span x, Activation activation) { HWY_DYNAMIC_DISPATCH(activate)(x, activation); }
void soft_cap(Span x, float cap) { HWY_DYNAMIC_DISPATCH(soft_cap)(x, cap); }
double log_sum_exp(ConstSpan x) { return HWY_DYNAMIC_DISPATCH(log_sum_exp)(x); }
void softmax(Span out, ConstSpan x) { HWY_DYNAMIC_DISPATCH(softmax)(out, x); }

}  // namespace qkspec::kernels
#endif
