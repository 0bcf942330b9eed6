#include "bench/speed/workloads.hpp"

#include <algorithm>
#include <cmath>

#include "qk/spectra/factors.hpp"
#include "stats/random.hpp"

namespace qkspec::bench {
namespace {

using checkpoint::MatrixBatch;
using eig::Matrix;

Matrix gaussian(std::size_t rows, std::size_t columns, stats::Random& random) {
  Matrix matrix(rows, columns);
  random.fill_normal(matrix.values);
  return matrix;
}

void append(MatrixBatch& batch, const Matrix& matrix) {
  batch.order = matrix.rows;
  batch.values.insert(batch.values.end(), matrix.values.begin(), matrix.values.end());
}

bool all_symmetric(const MatrixBatch& batch) {
  const std::size_t n = batch.order;
  for (std::size_t k = 0; k < batch.values.size(); ++k) {
    if (batch.values[k] != batch.values[k - k % (n * n) + k % n * n + k / n % n]) return false;
  }
  return true;
}

std::size_t usual_count(std::size_t order) {
  return order <= 8 ? 4096 : order <= 32 ? 256 : order <= 64 ? 64 : 16;
}

}  // namespace

Workload gaussian_cores(std::size_t order, std::optional<std::size_t> count) {
  return {count ? fmt::format("gaussian-{}-batch-{}", order, *count)
                : fmt::format("gaussian-{}", order),
          [=] {
            stats::Random random(0, order);
            MatrixBatch batch;
            for (std::size_t i = 0; i < count.value_or(usual_count(order)); ++i)
              append(batch, gaussian(order, order, random));
            return batch;
          }};
}

Workload companions(std::size_t order) {
  return {fmt::format("companion-{}", order), [=] {
            stats::Random random(1, order);
            MatrixBatch batch;
            for (std::size_t i = 0; i < usual_count(order); ++i) {
              Matrix matrix(order, order);
              random.fill_normal(std::span(matrix.values).first(order));
              for (std::size_t row = 1; row < order; ++row) matrix(row, row - 1) = 1;
              append(batch, matrix);
            }
            return batch;
          }};
}

Workload symmetric_cores(std::size_t order) {
  return {fmt::format("symmetric-{}", order),
          [=] {
            MatrixBatch batch = gaussian_cores(order).load();
            for (std::size_t first = 0; first < batch.values.size(); first += order * order) {
              double* matrix = &batch.values[first];
              for (std::size_t i = 0; i < order; ++i) {
                for (std::size_t j = 0; j < i; ++j) matrix[i * order + j] = matrix[j * order + i];
              }
            }
            return batch;
          },
          true};
}

Workload model_cores(const std::string& name, const std::string& model) {
  return {name, [model] {
            const checkpoint::Model weights({model, ""}, checkpoint::Parts::Heads);
            MatrixBatch batch;
            for (std::size_t layer = 0; layer < weights.architecture.layers; ++layer) {
              for (std::size_t head = 0; head < weights.architecture.heads; ++head) {
                append(batch, multiply(transposed(spectra::key_factor(weights, {layer, head})),
                                       spectra::query_factor(weights, {layer, head})));
              }
            }
            return batch;
          }};
}

Workload dense_operator() {
  return {"dense-768", [] {
            stats::Random random(0);
            const Matrix query = gaussian(768, 64, random);
            const Matrix key = gaussian(768, 64, random);
            MatrixBatch batch;
            append(batch, multiply(query, transposed(key)));
            return batch;
          }};
}

Workload user_batch(const Path& path) {
  MatrixBatch batch = checkpoint::read_npy(path);
  if (batch.values.empty()) fail("{}: holds no matrices; save at least one", path.string());
  const auto bad = std::find_if(batch.values.begin(), batch.values.end(),
                                [](double x) { return !std::isfinite(x); });
  if (bad != batch.values.end()) {
    fail("{}: matrix {} has an entry that is NaN or infinite; mend or remove it", path.string(),
         static_cast<std::size_t>(bad - batch.values.begin()) / (batch.order * batch.order));
  }
  const bool symmetric = all_symmetric(batch);
  return {path.stem().string(), [batch = std::move(batch)] { return batch; }, symmetric};
}

}  // namespace qkspec::bench
