#include "qk/train/parameters.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "stats/random.hpp"

namespace qkspec::train {

Parameters::Parameters(Positions scheme) : positions(scheme) {
  const std::size_t table_rows = kSymbols + (scheme == Positions::Ape ? kLength : 0);
  const auto linear_size = [](std::size_t outputs) { return (kWidth + 1) * outputs; };
  values.resize(table_rows * kWidth + kLayers * (linear_size(3 * kWidth) + linear_size(kWidth)) +
                linear_size(kSymbols) + (kLayers + 1) * 2 * kWidth);
  float* next = values.data();
  const auto take = [&](std::size_t count) { return std::exchange(next, next + count); };
  const auto matrix = [&](std::size_t rows, std::size_t columns) {
    return kernels::Panels{take(rows * columns), rows, columns / kHeadWidth};
  };
  const auto linear = [&](std::size_t outputs) {
    return Linear{matrix(kWidth, outputs), take(outputs)};
  };
  embedding = matrix(table_rows, kWidth);
  for (Layer& layer : layers) {
    layer = {{take(kWidth), take(kWidth), linear(3 * kWidth)}, linear(kWidth)};
  }
  unembedding = {take(kWidth), take(kWidth), linear(kSymbols)};
}

double start_deviation() { return 0.8 / std::sqrt(static_cast<double>(kWidth)); }

Parameters initial_parameters(Positions positions, std::uint64_t seed) {
  Parameters parameters(positions);
  stats::Random random(seed, kWeightStream);
  const double deviation = start_deviation();
  const auto draw = [&](kernels::Panels matrix) {
    std::generate_n(matrix.data, matrix.size(),
                    [&] { return static_cast<float>(deviation * random.normal()); });
  };
  const auto start = [&](const NormedLinear& map) {
    std::fill_n(map.norm_gain, kWidth, 1.0F);
    draw(map.linear.weight);
  };
  draw(parameters.embedding);
  for (const Layer& layer : parameters.layers) {
    start(layer.qkv);
    draw(layer.out.weight);
  }
  start(parameters.unembedding);
  return parameters;
}

}  // namespace qkspec::train
