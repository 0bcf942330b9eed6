#include "qk/spectra/factors.hpp"

#include <algorithm>
#include <cmath>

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
  centre_columns(factor);
  return factor;
}

Matrix fold(const Model& model, HeadIndex index, const std::vector<checkpoint::Linear>& heads) {
  Matrix factor = to_matrix(heads[index.head].weight.transposed());
  const std::vector<double>& gain = model.layers[index.layer].attention_norm.gain;
  for (std::size_t i = 0; i < factor.rows; ++i) {
    for (std::size_t j = 0; j < factor.columns; ++j) factor(i, j) *= gain[i];
  }
  return finish(model, index, std::move(factor));
}

}  // namespace

Matrix query_factor(const Model& model, HeadIndex index) {
  return fold(model, index, model.layers[index.layer].queries);
}

Matrix key_factor(const Model& model, HeadIndex index) {
  return fold(model, index, model.layers[index.layer].keys);
}

Matrix value_factor(const Model& model, HeadIndex index) {
  return fold(model, index, model.layers[index.layer].values);
}

Matrix output_factor(const Model& model, HeadIndex index) {
  const std::size_t k = model.architecture.head_width;
  return finish(model, index,
                to_matrix(model.layers[index.layer].out.weight.column_range(index.head * k, k)));
}

std::size_t frame_dimension(const Model& model) { return model.architecture.width - 1; }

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
