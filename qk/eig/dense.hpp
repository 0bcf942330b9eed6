// The float64 matrix algebra around the eigenproblems, on BLAS and LAPACK. It runs on the calling
// thread.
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

/// A factor of a product, perhaps transposed.
struct Factor {
  Factor(const Matrix& m, bool flip = false) : matrix(m), transposed(flip) {}
  const Matrix& matrix;
  bool transposed;
};
inline Factor transposed(const Matrix& matrix) { return {matrix, true}; }

Matrix multiply(Factor a, Factor b);
/// sum += a·b.
void add_product(Matrix& sum, Factor a, Factor b);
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
