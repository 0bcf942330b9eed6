#include "qk/spectra/circuits.hpp"

#include <algorithm>
#include <cmath>

#include "qk/support/parallel.hpp"

namespace qkspec::spectra {
namespace {

using checkpoint::View;
using std::size_t;

// Rows first … last − 1 of aᵀ·b's sum. Of a Gram matrix, only the lower half.
Matrix partial_product(const View& a, const View& b, size_t first, size_t last) {
  constexpr size_t kRowsAtOnce = 256;
  Matrix sum(a.columns, b.columns);
  for (; first < last; first += kRowsAtOnce) {
    const size_t rows = std::min(kRowsAtOnce, last - first);
    const Matrix left = to_matrix(a.row_range(first, rows));
    if (a.data == b.data) {
      add_lower_gram(sum, left);
    } else {
      add_product(sum, transposed(left), to_matrix(b.row_range(first, rows)));
    }
  }
  return sum;
}

// aᵀ·b for two tall matrices on disk. Threads share its tiles, and of few tiles also the terms of
// their sums, in a way that does not depend on how many threads there are.
Matrix cross_product(const View& a, const View& b) {
  constexpr size_t kSide = 1024;
  const size_t width = a.columns;
  const size_t strips = (width + kSide - 1) / kSide;
  const size_t shards = std::max<size_t>(1, 8 / strips / strips);
  const auto strip = [&](const View& view, size_t i) {
    return view.column_range(i * kSide, std::min(kSide, width - i * kSide));
  };
  const bool gram = a.data == b.data;
  std::vector<Matrix> parts(strips * strips * shards);
  parallel_for(parts.size(), [&](size_t part, size_t) {
    const size_t tile = part / shards;
    const size_t shard = part % shards;
    if (gram && tile % strips > tile / strips) return;
    parts[part] = partial_product(strip(a, tile / strips), strip(b, tile % strips),
                                  a.rows * shard / shards, a.rows * (shard + 1) / shards);
  });
  Matrix product(width, width);
  for (size_t i = 0; i < width; ++i) {
    for (size_t j = 0; j < (gram ? i + 1 : width); ++j) {
      for (size_t shard = 0; shard < shards; ++shard)
        product(i, j) +=
            parts[(i / kSide * strips + j / kSide) * shards + shard](i % kSide, j % kSide);
      if (gram) product(j, i) = product(i, j);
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
        "{}: the embeddings hold a weight that is NaN or infinite; "
        "use a checkpoint from before it diverged",
        model.name);
  }
  for (size_t i = 0; i < gram_.rows; ++i) gram_(i, i) /= 2;
}

double Vocabulary::self_match(const Matrix& query, const Matrix& key) const {
  const Matrix half_query = lower_product(gram_, query);
  const Matrix half_key = lower_product(gram_, key);
  const double diagonal = inner(half_query, key) + inner(half_key, query);
  const double total = inner(multiply(sum_, query), multiply(sum_, key));
  const Matrix of_query = multiply(transposed(query), half_query);
  const Matrix of_key = multiply(transposed(key), half_key);
  const double squares = 2 * (inner(of_query, of_key) + trace_of_product(of_query, of_key));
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

}  // namespace qkspec::spectra
