#include "qk/spectra/circuits.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "qk/support/parallel.hpp"

namespace qkspec::spectra {
namespace {

using checkpoint::View;
using std::size_t;

constexpr size_t kRowsAtOnce = 1024;

// aᵀ·b for two tall matrices on disk. Each tile of the result is summed in one order, whichever
// thread takes it; of a Gram matrix only the lower half is computed.
Matrix cross_product(const View& a, const View& b) {
  const size_t width = a.columns;
  const size_t side = width <= 1024 ? 128 : 256;
  const size_t strips = (width + side - 1) / side;
  const auto strip_width = [&](size_t strip) { return std::min(side, width - strip * side); };
  const bool gram = a.data == b.data;
  std::vector<Matrix> tiles;
  for (size_t t = 0; t < strips * strips; ++t)
    tiles.emplace_back(strip_width(t / strips), strip_width(t % strips));
  std::vector<Matrix> parts(gram ? strips : 2 * strips);
  for (size_t first = 0; first < a.rows; first += kRowsAtOnce) {
    parallel_for(parts.size(), [&](size_t part, size_t) {
      parts[part] = to_matrix((part < strips ? a : b)
                                  .row_range(first, std::min(kRowsAtOnce, a.rows - first))
                                  .column_range(part % strips * side, strip_width(part % strips)));
    });
    parallel_for(tiles.size(), [&](size_t t, size_t) {
      if (gram && t % strips > t / strips) return;
      add_product(tiles[t], transposed(parts[t / strips]), parts[(gram ? 0 : strips) + t % strips]);
    });
  }
  Matrix product(width, width);
  for (size_t i = 0; i < width; ++i) {
    for (size_t j = 0; j < width; ++j) {
      const auto [row, column] = gram && j > i ? std::pair(j, i) : std::pair(i, j);
      product(i, j) = tiles[row / side * strips + column / side](row % side, column % side);
    }
  }
  return product;
}

Matrix column_sums(const View& view) {
  Matrix sums(1, view.columns);
  std::vector<double> row(view.columns);
  for (size_t i = 0; i < view.rows; ++i) {
    view.row_range(i, 1).read(row.data());
    for (size_t j = 0; j < row.size(); ++j) sums(0, j) += row[j];
  }
  return sums;
}

// U·E, given Eᵀ·E and 1ᵀ·E. Under LayerNorm, U is centred over the vocabulary.
Matrix round_trip(const checkpoint::Model& model, const Matrix& gram, const Matrix& sum) {
  const View& unembedding = model.unembedding.weight;
  const bool tied = unembedding.data == model.tokens.data;
  Matrix product = tied ? gram : cross_product(unembedding, model.tokens);
  if (!model.architecture.centres()) return product;
  const Matrix unembedding_sum = tied ? sum : column_sums(unembedding);
  for (size_t i = 0; i < product.rows; ++i) {
    const double mean = unembedding_sum(0, i) / static_cast<double>(unembedding.rows);
    for (size_t j = 0; j < product.columns; ++j) product(i, j) -= mean * sum(0, j);
  }
  return product;
}

void put_at_norm_one(Matrix& stack, size_t first_row, const Matrix& block) {
  const double scale = 1 / std::sqrt(inner(block, block));
  std::transform(block.values.begin(), block.values.end(), &stack(first_row, 0),
                 [&](double x) { return x * scale; });
}

}  // namespace

// Centring E and U over d is left out: they only ever meet factors whose columns are centred.
Vocabulary::Vocabulary(const checkpoint::Model& model)
    : size_(static_cast<double>(model.tokens.rows)),
      sum_(column_sums(model.tokens)),
      gram_(cross_product(model.tokens, model.tokens)) {
  if (model.predicts()) round_trip_ = round_trip(model, gram_, sum_);
  if (!model.project_in.weight.empty()) {
    const Matrix in = to_matrix(model.project_in.weight);
    sum_ = multiply(sum_, transposed(in));
    gram_ = multiply(in, multiply(gram_, transposed(in)));
    if (model.predicts())
      round_trip_ = multiply(transposed(to_matrix(model.project_out.weight)),
                             multiply(round_trip_, transposed(in)));
  }
  const std::vector<double>& gain = model.final_norm.gain;
  for (size_t i = 0; i < round_trip_.values.size() && !gain.empty(); ++i)
    round_trip_.values[i] *= gain[i / round_trip_.columns];
  if (!std::isfinite(inner(model.predicts() ? round_trip_ : gram_, gram_))) {
    fail(
        "{}: the embeddings hold a weight that is NaN or infinite; use a checkpoint from before it "
        "diverged",
        model.name);
  }
}

double Vocabulary::self_match(const Matrix& query, const Matrix& key) const {
  const Matrix gram_query = multiply(gram_, query);
  const Matrix gram_key = multiply(gram_, key);
  const double diagonal = inner(gram_query, key);
  const double total = inner(multiply(sum_, query), multiply(sum_, key));
  const double squares =
      inner(multiply(transposed(query), gram_query), multiply(transposed(key), gram_key));
  return (diagonal / size_ - (total - diagonal) / (size_ * (size_ - 1))) /
         (std::sqrt(squares) / size_);
}

double Vocabulary::copying(const Matrix& value, const Matrix& output, eig::Solver solver) const {
  if (round_trip_.rows == 0) return std::numeric_limits<double>::quiet_NaN();
  const Matrix circuit = multiply(transposed(output), multiply(round_trip_, value));
  const auto values = eig::eigenvalues(circuit.values, circuit.rows, solver).values;
  const auto positive =
      std::count_if(values.begin(), values.end(), [](auto z) { return z.real() > 0; });
  return static_cast<double>(positive) / static_cast<double>(values.size());
}

// With Wq = Q·Rq and Wv = Q'·Rv, the orthonormal parts drop out of every norm:
// ‖M·(Wv·Wo)ᵀ‖ = ‖(Rq·Wkᵀ)·(Rv·Wo)ᵀ‖. Only the small Rv are kept between layers.
Matrix Composition::with_earlier(size_t layer) {
  const size_t heads = model_.architecture.heads;
  const size_t known = value_triangles_.size();
  value_triangles_.resize(std::max(known, layer * heads));
  parallel_for(value_triangles_.size() - known, [&](size_t i, size_t) {
    value_triangles_[known + i] =
        triangular_factor(value_factor(model_, {(known + i) / heads, (known + i) % heads}));
  });

  const size_t k = std::min(model_.architecture.head_width, model_.architecture.width);
  Matrix readers(heads * k, model_.architecture.width);
  parallel_for(heads, [&](size_t head, size_t) {
    put_at_norm_one(readers, head * k,
                    multiply(triangular_factor(query_factor(model_, {layer, head})),
                             transposed(key_factor(model_, {layer, head}))));
  });

  // Several sources to a product, since BLAS copies all the readers for each one.
  constexpr size_t kSourcesAtOnce = 6;
  Matrix scores(layer * heads, heads);
  parallel_for((scores.rows + kSourcesAtOnce - 1) / kSourcesAtOnce, [&](size_t group, size_t) {
    const size_t first = group * kSourcesAtOnce;
    Matrix writers(std::min(kSourcesAtOnce, scores.rows - first) * k, readers.columns);
    for (size_t i = 0; i < writers.rows / k; ++i) {
      const size_t source = first + i;
      put_at_norm_one(
          writers, i * k,
          multiply(value_triangles_[source],
                   transposed(output_factor(model_, {source / heads, source % heads}))));
    }
    const Matrix overlaps = multiply(writers, transposed(readers));
    for (size_t row = 0; row < overlaps.rows; ++row) {
      for (size_t head = 0; head < heads; ++head) {
        const double* block = &overlaps.values[(row * heads + head) * k];
        scores(first + row / k, head) += std::transform_reduce(block, block + k, block, 0.0);
      }
    }
  });
  for (double& score : scores.values) score = std::sqrt(score);
  return scores;
}

}  // namespace qkspec::spectra
