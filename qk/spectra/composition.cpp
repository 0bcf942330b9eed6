// With Wq = Q·Rq and Wv = Q'·Rv, the orthonormal parts drop out of every norm:
// ‖M·(Wv·Wo)ᵀ‖ = ‖Xᵀ·Y‖, for the d × k matrices X = Wk·Rqᵀ, a reader, and Y = Woᵀ·Rvᵀ, a writer.
#include "qk/spectra/composition.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "qk/support/parallel.hpp"

namespace qkspec::spectra {
namespace {

using std::size_t;

// The most memory that every head's reader and writer may take together.
constexpr size_t kMaxHeldBytes = size_t{512} << 20;

HeadIndex nth_head(const checkpoint::Model& model, size_t n) {
  return {n / model.architecture.heads, n % model.architecture.heads};
}

Matrix at_norm_one(Matrix matrix) {
  const double scale = 1 / std::sqrt(inner(matrix, matrix));
  for (double& value : matrix.values) value *= scale;
  return matrix;
}

}  // namespace

Composition::Composition(const checkpoint::Model& model, bool every_layer) : model_(model) {
  const checkpoint::Architecture& a = model.architecture;
  all_at_once_ = every_layer &&
                 2 * a.layers * a.heads * a.width * a.head_width * sizeof(double) <= kMaxHeldBytes;
}

Matrix Composition::with_earlier(size_t layer) {
  const size_t heads = model_.architecture.heads;
  Matrix scores(layer * heads, heads);
  if (layer == 0) return scores;
  if (all_at_once_) {
    if (all_squares_.rows == 0) all_squares_ = squares_of_all();
    for (size_t source = 0; source < scores.rows; ++source)
      std::copy_n(&all_squares_(source, (layer - 1) * heads), heads, &scores(source, 0));
  } else {
    scores = squares_of_layer(layer);
  }
  // Rounding can leave a square that should be 0 just below it. NaN stays NaN.
  for (double& score : scores.values) score = score < 0 ? 0 : std::sqrt(score);
  return scores;
}

// 2·k²·d operations a pair of heads. Only the small Rv are kept between layers.
Matrix Composition::squares_of_layer(size_t layer) {
  const size_t heads = model_.architecture.heads;
  const size_t known = value_triangles_.size();
  value_triangles_.resize(std::max(known, layer * heads));
  parallel_for(value_triangles_.size() - known, [&](size_t i, size_t) {
    value_triangles_[known + i] =
        triangular_factor(value_factor(model_, nth_head(model_, known + i)));
  });

  const size_t k = std::min(model_.architecture.head_width, model_.architecture.width);
  Matrix readers(heads * k, model_.architecture.width);
  parallel_for(heads, [&](size_t head, size_t) {
    const Matrix reader =
        at_norm_one(multiply(triangular_factor(query_factor(model_, {layer, head})),
                             transposed(key_factor(model_, {layer, head}))));
    std::ranges::copy(reader.values, &readers(head * k, 0));
  });

  // Several sources to a product, since BLAS copies all the readers for each one.
  constexpr size_t kSourcesAtOnce = 6;
  Matrix squares(layer * heads, heads);
  parallel_for((squares.rows + kSourcesAtOnce - 1) / kSourcesAtOnce, [&](size_t group, size_t) {
    const size_t first = group * kSourcesAtOnce;
    Matrix writers(std::min(kSourcesAtOnce, squares.rows - first) * k, readers.columns);
    for (size_t i = 0; i < writers.rows / k; ++i) {
      const Matrix writer =
          at_norm_one(multiply(value_triangles_[first + i],
                               transposed(output_factor(model_, nth_head(model_, first + i)))));
      std::ranges::copy(writer.values, &writers(i * k, 0));
    }
    const Matrix overlaps = multiply(writers, transposed(readers));
    for (size_t row = 0; row < overlaps.rows; ++row) {
      for (size_t head = 0; head < heads; ++head) {
        const double* block = &overlaps.values[(row * heads + head) * k];
        squares(first + row / k, head) += std::transform_reduce(block, block + k, block, 0.0);
      }
    }
  });
  return squares;
}

// ‖Xᵀ·Y‖² is also the inner product of the symmetric X·Xᵀ and Y·Yᵀ, which takes d² operations a
// pair. They are made a tile at a time. Entry (a, b) is for the b-th head after the first layer.
Matrix Composition::squares_of_all() const {
  constexpr size_t kSide = 64;
  constexpr size_t kWritersAtOnce = 36;
  const size_t heads = model_.architecture.heads;
  const size_t width = model_.architecture.width;
  const size_t count = (model_.architecture.layers - 1) * heads;
  std::vector<Matrix> factors(2 * count);  // the writers, and then the readers
  parallel_for(factors.size(), [&](size_t i, size_t) {
    const bool writes = i < count;
    const HeadIndex head = nth_head(model_, writes ? i : i - count + heads);
    const Matrix triangle = triangular_factor((writes ? value_factor : query_factor)(model_, head));
    factors[i] = at_norm_one(
        multiply((writes ? output_factor : key_factor)(model_, head), transposed(triangle)));
  });

  Matrix squares(count, count);
  Matrix tiles;
  for (size_t top = 0; top < width; top += kSide) {
    for (size_t left = 0; left <= top; left += kSide) {
      const size_t rows = std::min(kSide, width - top);
      const size_t columns = std::min(kSide, width - left);
      if (tiles.columns != rows * columns) tiles = Matrix(factors.size(), rows * columns);
      parallel_for(factors.size(), [&](size_t i, size_t) {
        eig::multiply_into(&tiles(i, 0), {factors[i], top, rows},
                           eig::transposed({factors[i], left, columns}));
      });
      parallel_for((count + kWritersAtOnce - 1) / kWritersAtOnce, [&](size_t group, size_t) {
        const size_t first = group * kWritersAtOnce;
        const size_t skipped = first / heads * heads;  // readers that come after none of these
        const Matrix sums =
            eig::multiply({tiles, first, std::min(kWritersAtOnce, count - first)},
                          eig::transposed({tiles, count + skipped, count - skipped}));
        for (size_t i = 0; i < sums.rows; ++i) {
          for (size_t j = 0; j < sums.columns; ++j)
            squares(first + i, skipped + j) += (left == top ? 1 : 2) * sums(i, j);
        }
      });
    }
  }
  return squares;
}

}  // namespace qkspec::spectra
