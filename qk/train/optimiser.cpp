#include "qk/train/optimiser.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace qkspec::train {
namespace {

constexpr double kWarmUpSteps = 200;
constexpr double kBeta1 = 0.9;
constexpr double kBeta2 = 0.999;
constexpr double kDecay = 0.01;
constexpr float kEpsilon = 1e-8F;
constexpr double kClipEpsilon = 1e-6;

double norm(std::span<const float> values) {
  std::array<double, 8> sums{};  // independent chains; the size is a multiple of 8
  for (std::size_t first = 0; first < values.size(); first += sums.size()) {
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] += static_cast<double>(values[first + i]) * values[first + i];
    }
  }
  return std::sqrt(std::accumulate(sums.begin(), sums.end(), 0.0));
}

}  // namespace

double learning_rate(double peak, std::size_t step) {
  return peak * std::min(1.0, static_cast<double>(step) / kWarmUpSteps);
}

double update(Optimiser& optimiser, double peak_rate, std::span<float> parameters,
              std::span<const float> gradient) {
  const double length = norm(gradient);
  if (!std::isfinite(length)) return length;
  const double rate = learning_rate(peak_rate, optimiser.step);
  const auto count = static_cast<double>(++optimiser.step);
  const auto clip = static_cast<float>(std::min(1.0, 1 / (length + kClipEpsilon)));
  const auto keep = static_cast<float>(1 - rate * kDecay);
  const auto stride = static_cast<float>(rate / (1 - std::pow(kBeta1, count)));
  const auto unbias = static_cast<float>(1 / std::sqrt(1 - std::pow(kBeta2, count)));
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const float g = clip * gradient[i];
    float& mean = optimiser.mean[i];
    float& square = optimiser.square[i];
    mean += static_cast<float>(1 - kBeta1) * (g - mean);
    square = static_cast<float>(kBeta2) * square + static_cast<float>(1 - kBeta2) * g * g;
    parameters[i] = keep * parameters[i] - stride * mean / (std::sqrt(square) * unbias + kEpsilon);
  }
  return length;
}

}  // namespace qkspec::train
