#include "qk/spectra/factors.hpp"

#include <algorithm>
#include <cmath>

#include "stats/describe.hpp"

namespace qkspec::spectra {
namespace {

using checkpoint::Model;

Matrix finish(const Model& model, HeadIndex index, Matrix factor) {
  if (!std::all_of(factor.values.begin(), factor.values.end(),
                   [](double x) { return std::isfinite(x); })) {
    fail(
        "{}: head {}.{} has a weight that is NaN or infinite; use a checkpoint from before it "
        "diverged",
        model.name, index.layer, index.head);
  }
  if (model.architecture.centres()) centre_columns(factor);
  return factor;
}

// A norm within the head folds in too, but for the divisor that it takes from each token.
Matrix fold(const Model& model, HeadIndex index, const checkpoint::Linear& head,
            const checkpoint::Norm& head_norm) {
  Matrix factor = to_matrix(head.weight.transposed());
  const std::vector<double>& gain = model.layers[index.layer].attention_norm.gain;
  for (std::size_t i = 0; i < factor.rows; ++i) {
    const std::span<double> row(&factor(i, 0), factor.columns);
    for (double& value : row) value *= gain[i];
    if (head_norm.empty()) continue;
    const double mean = model.architecture.centres() ? stats::mean(row) : 0;
    for (std::size_t j = 0; j < row.size(); ++j) row[j] = (row[j] - mean) * head_norm.gain[j];
  }
  return finish(model, index, std::move(factor));
}

}  // namespace

Matrix query_factor(const Model& model, HeadIndex index) {
  const checkpoint::Layer& layer = model.layers[index.layer];
  return fold(model, index, layer.queries[index.head], layer.query_norm);
}

Matrix key_factor(const Model& model, HeadIndex index) {
  const checkpoint::Layer& layer = model.layers[index.layer];
  return fold(model, index, layer.keys[model.architecture.key_head_of(index.head)], layer.key_norm);
}

Matrix value_factor(const Model& model, HeadIndex index) {
  const checkpoint::Layer& layer = model.layers[index.layer];
  return fold(model, index, layer.values[model.architecture.key_head_of(index.head)], {});
}

Matrix output_factor(const Model& model, HeadIndex index) {
  const std::size_t k = model.architecture.head_width;
  return finish(model, index,
                to_matrix(model.layers[index.layer].out.weight.column_range(index.head * k, k)));
}

std::size_t frame_dimension(const Model& model) {
  return model.architecture.width - (model.architecture.centres() ? 1 : 0);
}

Matrix to_matrix(const checkpoint::View& view) {
  Matrix matrix(view.rows, view.columns);
  view.read(matrix.values.data());
  return matrix;
}

void centre_columns(Matrix& matrix) {
  std::vector<double> means(matrix.columns);
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    for (std::size_t j = 0; j < matrix.columns; ++j) means[j] += matrix(i, j);
  }
  for (double& mean : means) mean /= static_cast<double>(matrix.rows);
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    for (std::size_t j = 0; j < matrix.columns; ++j) matrix(i, j) -= means[j];
  }
}

}  // namespace qkspec::spectra
