#include "qk/spectra/factors.hpp"

#include <algorithm>
#include <cmath>

#include "stats/describe.hpp"

namespace qkspec::spectra {
namespace {

using checkpoint::Model;

Matrix finish(const Model& model, HeadIndex index, Matrix factor, bool centred) {
  if (!std::all_of(factor.values.begin(), factor.values.end(),
                   [](double x) { return std::isfinite(x); })) {
    fail(
        "{}: head {}.{} has a weight that is NaN or infinite; "
        "use a checkpoint from before it diverged",
        model.name, index.layer, index.head);
  }
  if (centred) centre_columns(factor);
  return factor;
}

// A norm within the head folds in too, but for the divisor that it takes from each token.
Matrix fold(const Model& model, HeadIndex index, const std::vector<checkpoint::Linear>& heads,
            std::size_t head, const checkpoint::Norm& head_norm) {
  Matrix factor = to_matrix(heads[head].weight.transposed());
  const std::vector<double>& gain = model.norm_before(index.layer).gain;
  for (std::size_t i = 0; i < factor.rows; ++i) {
    const std::span<double> row(&factor(i, 0), factor.columns);
    for (double& value : row) value *= gain.empty() ? 1 : gain[i];
    if (head_norm.empty()) continue;
    const double mean = model.architecture.centres() ? stats::mean(row) : 0;
    for (std::size_t j = 0; j < row.size(); ++j)
      row[j] = (row[j] - mean) * head_norm.gain[head * row.size() + j];
  }
  return finish(model, index, std::move(factor), model.reads_centred(index.layer));
}

}  // namespace

Matrix query_factor(const Model& model, HeadIndex index) {
  const checkpoint::Layer& layer = model.layers[index.layer];
  return fold(model, index, layer.queries, index.head, layer.query_norm);
}

Matrix key_factor(const Model& model, HeadIndex index) {
  const checkpoint::Layer& layer = model.layers[index.layer];
  return fold(model, index, layer.keys, model.architecture.key_head_of(index.head), layer.key_norm);
}

Matrix value_factor(const Model& model, HeadIndex index) {
  return fold(model, index, model.layers[index.layer].values,
              model.architecture.key_head_of(index.head), {});
}

Matrix output_factor(const Model& model, HeadIndex index) {
  const std::size_t k = model.architecture.head_width;
  return finish(model, index,
                to_matrix(model.layers[index.layer].out.weight.column_range(index.head * k, k)),
                model.architecture.centres());
}

std::size_t frame_dimension(const Model& model, std::size_t layer) {
  return model.architecture.width - (model.reads_centred(layer) ? 1 : 0);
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
