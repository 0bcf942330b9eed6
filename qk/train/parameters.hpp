// The two-layer attention-only model's parameters: one flat buffer, and named views of it.
#pragma once

#include <array>
#include <span>

#include "qk/kernels/panels.hpp"
#include "qk/support/aligned.hpp"
#include "qk/support/positions.hpp"
#include "qk/train/data/task.hpp"

namespace qkspec::train {

inline constexpr std::size_t kLayers = 2;
inline constexpr std::size_t kHeads = 4;
inline constexpr std::size_t kAllHeads = kLayers * kHeads;
inline constexpr std::size_t kHeadWidth = kernels::kPanelWidth;
inline constexpr std::size_t kWidth = kHeads * kHeadWidth;
inline constexpr float kNormEpsilon = 1e-5F;
inline constexpr double kRotaryBase = 10000;

/// y = x·weight + bias.
struct Linear {
  kernels::Panels weight;
  float* bias = nullptr;
};

/// A LayerNorm's gain and bias, and the linear map that reads its output.
struct NormedLinear {
  float* norm_gain = nullptr;
  float* norm_bias = nullptr;
  Linear linear;
};

struct Layer {
  NormedLinear qkv;  // 128 × 384: head h has the panels 3h (queries), 3h + 1 and 3h + 2
  Linear out;        // 128 × 128

  [[nodiscard]] kernels::Panels query(std::size_t head) const {
    return qkv.linear.weight.slice(3 * head);
  }
  [[nodiscard]] kernels::Panels key(std::size_t head) const {
    return qkv.linear.weight.slice(3 * head + 1);
  }
  [[nodiscard]] kernels::Panels value(std::size_t head) const {
    return qkv.linear.weight.slice(3 * head + 2);
  }
};

/// Zero at first. Gradients have the same type. Saved training state holds `values` as it is, so
/// its order is a file format.
class Parameters {
 public:
  explicit Parameters(Positions positions);
  Parameters(const Parameters&) = delete;
  Parameters(Parameters&&) = default;
  Parameters& operator=(const Parameters&) = delete;

  Positions positions;
  Aligned<float> values;
  kernels::Panels embedding;  // 64 token rows, then under `ape` 256 position rows; 128 columns
  std::array<Layer, kLayers> layers;
  NormedLinear unembedding;  // 128 × 64
};

/// 0.8/√128.
double start_deviation();

/// Matrices and tables normal with that standard deviation, biases 0 and gains 1.
Parameters initial_parameters(Positions positions, std::uint64_t seed);

/// A panel matrix that owns its storage.
class Matrix {
 public:
  Matrix(std::size_t rows, std::size_t columns) : rows_(rows), values_(rows * columns) {}
  kernels::Panels view() { return {values_.data(), rows_, count()}; }
  [[nodiscard]] kernels::ConstPanels view() const { return {values_.data(), rows_, count()}; }
  operator kernels::Panels() { return view(); }
  operator kernels::ConstPanels() const { return view(); }

 private:
  [[nodiscard]] std::size_t count() const { return values_.size() / rows_ / kHeadWidth; }
  std::size_t rows_;
  Aligned<float> values_;
};

}  // namespace qkspec::train
