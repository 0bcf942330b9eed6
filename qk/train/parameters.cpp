#include "qk/train/parameters.hpp"

#include <algorithm>
#include <cmath>

#include "qk/train/data/batch.hpp"
#include "stats/random.hpp"

namespace qkspec::train {

using std::size_t;

Parameters::Parameters(const Recipe& model) : recipe(model), values(count(model)) {
  declare_tensors();
}

size_t Parameters::count(const Recipe& model) {
  return Parameters(model, nullptr).declare_tensors();
}

size_t Parameters::first_position() const {
  return recipe.positions == Positions::Ape ? padded(recipe.shape.vocabulary) : 0;
}

// The one list of the model's tensors. Returns their total size.
size_t Parameters::declare_tensors() {
  const size_t width = recipe.shape.width();
  const size_t tokens = padded(recipe.shape.vocabulary);
  size_t size = 0;
  const auto tensor = [&](const std::string& name, Role role, size_t rows, size_t columns) {
    float* data = values.empty() ? nullptr : &values[size];
    size += rows * columns;
    tensors.push_back({name, role, {data, rows, columns / kHeadWidth}});
    return tensors.back().panels;
  };
  const auto writer = [&](const std::string& name, size_t inputs) {
    return Linear{tensor(name + ".weight", Role::Writer, inputs, width),
                  tensor(name + ".bias", Role::Bias, 1, width).data};
  };
  const auto reader = [&](const std::string& norm, const std::string& name, size_t outputs,
                          Role bias = Role::Bias) {
    return NormedLinear{tensor(norm + ".weight", Role::Gain, 1, width).data,
                        tensor(norm + ".bias", Role::Bias, 1, width).data,
                        {tensor(name + ".weight", Role::Reader, width, outputs),
                         tensor(name + ".bias", bias, 1, outputs).data}};
  };

  const size_t positions = first_position() == 0 ? 0 : padded(recipe.shape.context);
  embedding = tensor("embedding", Role::Table, tokens + positions, width);
  for (size_t l = 0; l < recipe.shape.layers; ++l) {
    const std::string in = "layers." + std::to_string(l) + '.';
    Layer& layer = layers.emplace_back();
    layer.qkv = reader(in + "norm", in + "qkv", 3 * width);
    layer.out = writer(in + "out", width);
    if (recipe.mlp_width() == 0) continue;
    layer.up = reader(in + "mlp_norm", in + "up", recipe.mlp_width());
    layer.down = writer(in + "down", recipe.mlp_width());
  }
  unembedding = reader("norm", "unembedding", tokens, recipe.text ? Role::Zero : Role::Bias);
  return size;
}

double start_deviation(const Recipe& recipe, Role role) {
  const double root = std::sqrt(static_cast<double>(recipe.shape.width()));
  if (!recipe.text) return 0.8 / root;
  // As Pythia starts: small, and smaller still for what writes to the stream.
  return (role == Role::Writer ? 1 / static_cast<double>(recipe.shape.layers) : std::sqrt(0.4)) /
         root;
}

Parameters initial_parameters(const Recipe& recipe) {
  Parameters parameters(recipe);
  stats::Random random(recipe.seed, kWeightStream);
  for (const Tensor& tensor : parameters.tensors) {
    if (tensor.role == Role::Gain) std::ranges::fill(tensor.values(), 1.0F);
    if (!tensor.is_matrix()) continue;
    const double deviation = start_deviation(recipe, tensor.role);
    for (float& value : tensor.values()) value = static_cast<float>(deviation * random.normal());
  }
  // On text, a previous-token head appears about twice as soon with a larger position table.
  constexpr float kPositionScale = 3;
  const kernels::Panels table = parameters.embedding;
  if (recipe.text && recipe.positions == Positions::Ape) {
    for (size_t row = parameters.first_position(); row < table.rows; ++row) {
      for (size_t c = 0; c < table.columns(); ++c) table.at(row, c) *= kPositionScale;
    }
  }
  return parameters;
}

}  // namespace qkspec::train
