// A model's parameters: one flat buffer, and named views of it.
#pragma once

#include <span>

#include "qk/kernels/panels.hpp"
#include "qk/support/aligned.hpp"
#include "qk/train/recipe.hpp"

namespace qkspec::train {

static_assert(kHeadWidth == kernels::kPanelWidth);
inline constexpr float kNormEpsilon = 1e-5F;
inline constexpr double kRotaryBase = 10000;

/// The kernels work in blocks of 32, so the vocabulary and the context are padded to that. No
/// result depends on what the padding holds, and its gradient is zero.
constexpr std::size_t padded(std::size_t count) {
  return (count + kHeadWidth - 1) / kHeadWidth * kHeadWidth;
}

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
  NormedLinear qkv;  // head h has the panels 3h (queries), 3h + 1 (keys) and 3h + 2 (values)
  Linear out;
  NormedLinear up;  // empty without an MLP, as is `down`
  Linear down;

  /// The head's queries, keys and values.
  [[nodiscard]] Linear of_head(std::size_t head) const {
    return {qkv.linear.weight.slice(3 * head, 3), qkv.linear.bias + 3 * head * kHeadWidth};
  }
  [[nodiscard]] kernels::Panels query(std::size_t h) const { return of_head(h).weight.slice(0); }
  [[nodiscard]] kernels::Panels key(std::size_t h) const { return of_head(h).weight.slice(1); }
  [[nodiscard]] kernels::Panels value(std::size_t h) const { return of_head(h).weight.slice(2); }
};

/// Decides how a tensor starts, whether it decays, and how it is saved.
enum class Role {
  Table,   // a row for each token, then under `ape` one for each position
  Reader,  // a matrix that reads the residual stream
  Writer,  // one that writes to it
  Gain,
  Bias,
  Zero,  // a bias that the model lacks, and that is there only for a norm's bias to be folded into
};

/// A matrix as [input, output], or a vector as one row.
struct Tensor {
  std::string name;
  Role role;
  kernels::Panels panels;

  [[nodiscard]] bool is_matrix() const { return panels.rows > 1; }
  [[nodiscard]] std::span<float> values() const { return {panels.data, panels.size()}; }
};

/// Zero at first. Gradients have the same type. Saved training state holds `values` as it is, so
/// its order is a file format.
class Parameters {
 public:
  explicit Parameters(const Recipe& model);
  Parameters(const Parameters&) = delete;
  Parameters(Parameters&&) = default;
  Parameters& operator=(const Parameters&) = delete;

  /// How many `values` such a model has, without making room for them.
  static std::size_t count(const Recipe& model);

  /// The embedding's row for position 0, or 0 if it has no positions.
  [[nodiscard]] std::size_t first_position() const;

  Recipe recipe;
  Aligned<float> values;
  std::vector<Tensor> tensors;  // in the order of `values`
  kernels::Panels embedding;
  std::vector<Layer> layers;
  NormedLinear unembedding;

 private:
  Parameters(Recipe model, std::nullptr_t) : recipe(std::move(model)) {}
  std::size_t declare_tensors();
};

/// The standard deviation that a matrix or the table starts with.
double start_deviation(const Recipe& recipe, Role role);

/// Matrices and tables are normal, biases 0 and gains 1.
Parameters initial_parameters(const Recipe& recipe);

/// A panel matrix that owns its storage.
class Matrix {
 public:
  Matrix(std::size_t rows, std::size_t columns)
      : rows_(rows), count_(columns / kHeadWidth), values_(rows * columns) {}
  kernels::Panels view() { return {values_.data(), rows_, count_}; }
  [[nodiscard]] kernels::ConstPanels view() const { return {values_.data(), rows_, count_}; }
  operator kernels::Panels() { return view(); }
  operator kernels::ConstPanels() const { return view(); }

 private:
  std::size_t rows_;
  std::size_t count_;
  Aligned<float> values_;
};

}  // namespace qkspec::train
