#include "qk/train/optimiser.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "qk/support/parallel.hpp"
#include "qk/train/parameters.hpp"

namespace qkspec::train {
namespace {

struct Tuning {
  double warm_up_steps;
  double beta2;
  double matrix_decay;
  double vector_decay;
};
constexpr Tuning kPaperTuning{200, 0.999, 0.01, 0.01};
constexpr Tuning kTextTuning{100, 0.95, 0.1, 0};
constexpr double kBeta1 = 0.9;
constexpr float kEpsilon = 1e-8F;
constexpr double kClipEpsilon = 1e-6;

const Tuning& tuning_of(const Recipe& recipe) { return recipe.text ? kTextTuning : kPaperTuning; }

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

double learning_rate(const Recipe& recipe, std::size_t step) {
  return recipe.variant.rate *
         std::min(1.0, static_cast<double>(step) / tuning_of(recipe).warm_up_steps);
}

double update(Optimiser& optimiser, Parameters& parameters, const Parameters& gradient) {
  const double length = norm(gradient.values);
  if (!std::isfinite(length)) return length;
  const Tuning& tuning = tuning_of(parameters.recipe);
  const double rate = learning_rate(parameters.recipe, optimiser.step);
  const auto count = static_cast<double>(++optimiser.step);
  parallel_for(parameters.tensors.size(), [&](std::size_t t, std::size_t) {
    const Tensor& tensor = parameters.tensors[t];
    const double decay = tensor.is_matrix() ? tuning.matrix_decay : tuning.vector_decay;
    const auto clip = static_cast<float>(std::min(1.0, 1 / (length + kClipEpsilon)));
    const auto keep = static_cast<float>(1 - rate * decay);
    const auto stride = static_cast<float>(rate / (1 - std::pow(kBeta1, count)));
    const auto unbias = static_cast<float>(1 / std::sqrt(1 - std::pow(tuning.beta2, count)));
    const auto old_share = static_cast<float>(tuning.beta2);
    const auto new_share = static_cast<float>(1 - tuning.beta2);
    const auto first = static_cast<std::size_t>(tensor.panels.data - parameters.values.data());
    const std::size_t last = first + tensor.panels.size();
    for (std::size_t i = first; i < last; ++i) {
      const float g = clip * gradient.values[i];
      float& mean = optimiser.mean[i];
      float& square = optimiser.square[i];
      float& value = parameters.values[i];
      mean += static_cast<float>(1 - kBeta1) * (g - mean);
      square = old_share * square + new_share * g * g;
      value = keep * value - stride * mean / (std::sqrt(square) * unbias + kEpsilon);
    }
  });
  return length;
}

}  // namespace qkspec::train
