// The float64 matrix algebra around the eigenproblems, on BLAS and LAPACK. It runs on the calling
// thread. Armadillo matches its plain products, but has no triangular product and no QR without Q,
// and takes about 1.6 times as long for those. Eigen cannot choose its vector code at run time, and
// takes 1.4 to 3.3 times as long (768 × 64, on a Zen 3).
#pragma once

#include <cstddef>
#include <vector>

namespace qkspec::eig {

/// Row-major.
struct Matrix {
  Matrix() = default;
  Matrix(std::size_t row_count, std::size_t column_count)
      : rows(row_count), columns(column_count), values(rows * columns) {}

  double& operator()(std::size_t i, std::size_t j) { return values[i * columns + j]; }
  double operator()(std::size_t i, std::size_t j) const { return values[i * columns + j]; }

  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<double> values;
};

/// A factor of a product: a matrix or some of its rows, perhaps transposed.
struct Factor {
  Factor(const Matrix& m) : values(m.values.data()), rows(m.rows), columns(m.columns) {}
  Factor(const Matrix& m, std::size_t first_row, std::size_t row_count)
      : values(m.values.data() + first_row * m.columns), rows(row_count), columns(m.columns) {}

  const double* values;
  std::size_t rows;  // as stored
  std::size_t columns;
  bool transposed = false;
};
inline Factor transposed(Factor factor) {
  factor.transposed = !factor.transposed;
  return factor;
}

Matrix multiply(Factor a, Factor b);
/// Writes a·b, row after row, to `out`.
void multiply_into(double* out, Factor a, Factor b);
/// sum += a·b.
void add_product(Matrix& sum, Factor a, Factor b);
/// sum += aᵀ·a, on and below the diagonal only.
void add_lower_gram(Matrix& sum, const Matrix& a);
/// L·b, where L is `a` with zeros above its diagonal.
Matrix lower_product(const Matrix& a, Matrix b);
/// Σ a(i, j)·b(i, j), which is tr(aᵀ·b).
double inner(const Matrix& a, const Matrix& b);
/// tr(a·b).
double trace_of_product(const Matrix& a, const Matrix& b);

/// R of a = Q·R, with min(rows, columns) rows.
Matrix triangular_factor(const Matrix& a);
/// Replaces the first rows of a well-conditioned `a` by those of Q, in a = Q·R with R's diagonal
/// positive.
void orthonormalise_top(Matrix& a, std::size_t rows);
/// An upper Hessenberg matrix that is orthogonally similar to aᵀ.
Matrix hessenberg_form(Matrix a);
/// Descending.
std::vector<double> singular_values(Matrix a);
/// Ascending.
std::vector<double> symmetric_eigenvalues(Matrix a);

}  // namespace qkspec::eig
