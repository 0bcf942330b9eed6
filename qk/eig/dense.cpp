#include "qk/eig/dense.hpp"

#include <algorithm>
#include <numeric>

#include "qk/eig/blas.hpp"
#include "qk/eig/fortran.hpp"

namespace qkspec::eig {
namespace {

int fortran(std::size_t count) { return static_cast<int>(count); }
std::size_t rows(Factor f) { return f.transposed ? f.columns : f.rows; }
std::size_t columns(Factor f) { return f.transposed ? f.rows : f.columns; }

// out = a·b + kept·out. BLAS is column-major, so it is asked for the transpose, bᵀ·aᵀ.
void general_product(double* out, double kept, Factor a, Factor b) {
  if (columns(a) != rows(b)) fail("multiply: the shapes do not match");
  const OneBlasThread alone;
  const int m = fortran(columns(b));
  const int n = fortran(rows(a));
  const int k = fortran(columns(a));
  const int lda = fortran(a.columns);
  const int ldb = fortran(b.columns);
  const double one = 1;
  dgemm_(b.transposed ? "T" : "N", a.transposed ? "T" : "N", &m, &n, &k, &one, b.values, &ldb,
         a.values, &lda, &kept, out, &m, 1, 1);
}

// Calls routine(work, size, info) twice: to ask for the best workspace, and with it.
template <class Routine>
void with_workspace(const char* name, Routine routine) {
  const OneBlasThread alone;
  double best = 0;
  int size = -1;
  int info = 0;
  routine(&best, &size, &info);
  std::vector<double> work(static_cast<std::size_t>(best));
  size = fortran(work.size());
  routine(work.data(), &size, &info);
  if (info != 0) fail("{}: LAPACK failed with code {}; check that the input is finite", name, info);
}

}  // namespace

void multiply_into(double* out, Factor a, Factor b) { general_product(out, 0, a, b); }

void add_product(Matrix& sum, Factor a, Factor b) {
  if (sum.rows != rows(a) || sum.columns != columns(b))
    fail("add_product: the shapes do not match");
  general_product(sum.values.data(), 1, a, b);
}

void add_lower_gram(Matrix& sum, const Matrix& a) {
  const OneBlasThread alone;
  const int n = fortran(a.columns);
  const int k = fortran(a.rows);
  const double one = 1;
  dsyrk_("U", "N", &n, &k, &one, a.values.data(), &n, &one, sum.values.data(), &n, 1, 1);
}

Matrix lower_product(const Matrix& a, Matrix b) {
  const OneBlasThread alone;
  const int m = fortran(b.columns);
  const int n = fortran(b.rows);
  const double one = 1;
  dtrmm_("R", "U", "N", "N", &m, &n, &one, a.values.data(), &n, b.values.data(), &m, 1, 1, 1, 1);
  return b;
}

Matrix multiply(Factor a, Factor b) {
  Matrix product(rows(a), columns(b));
  add_product(product, a, b);
  return product;
}

double inner(const Matrix& a, const Matrix& b) {
  return std::transform_reduce(a.values.begin(), a.values.end(), b.values.begin(), 0.0);
}

double trace_of_product(const Matrix& a, const Matrix& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t j = 0; j < a.columns; ++j) sum += a(i, j) * b(j, i);
  }
  return sum;
}

Matrix triangular_factor(const Matrix& a) {
  const OneBlasThread alone;
  Matrix by_columns(a.columns, a.rows);
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t j = 0; j < a.columns; ++j) by_columns(j, i) = a(i, j);
  }
  Matrix r(std::min(a.rows, a.columns), a.columns);
  const int m = fortran(a.rows);
  const int n = fortran(a.columns);
  const int block = std::min(32, fortran(r.rows));
  std::vector<double> reflectors(static_cast<std::size_t>(block) * a.columns);
  std::vector<double> work(reflectors.size());
  int info = 0;
  dgeqrt_(&m, &n, &block, by_columns.values.data(), &m, reflectors.data(), &block, work.data(),
          &info);
  for (std::size_t i = 0; i < r.rows; ++i) {
    for (std::size_t j = i; j < r.columns; ++j) r(i, j) = by_columns(j, i);
  }
  return r;
}

// R is the Cholesky factor of aᵀ·a. Read column-major, `a` is aᵀ, and R⁻ᵀ·aᵀ is Qᵀ.
void orthonormalise_top(Matrix& a, std::size_t rows) {
  const OneBlasThread alone;
  Matrix gram = multiply(transposed(a), a);
  const int n = fortran(a.columns);
  const int top = fortran(rows);
  const double one = 1;
  int info = 0;
  dpotrf_("L", &n, gram.values.data(), &n, &info, 1);
  if (info != 0) fail("orthonormalise_top: a has dependent columns");
  dtrsm_("L", "L", "N", "N", &n, &top, &one, gram.values.data(), &n, a.values.data(), &n, 1, 1, 1,
         1);
}

Matrix hessenberg_form(Matrix a) {
  std::vector<double> scales(a.rows);
  const int n = fortran(a.rows);
  const int one = 1;
  with_workspace("hessenberg_form", [&](double* work, const int* size, int* info) {
    dgehrd_(&n, &one, &n, a.values.data(), &n, scales.data(), work, size, info);
  });
  Matrix h(a.rows, a.rows);
  for (std::size_t j = 0; j < h.rows; ++j) {
    for (std::size_t i = 0; i < std::min(j + 2, h.rows); ++i) h(i, j) = a(j, i);
  }
  return h;
}

std::vector<double> singular_values(Matrix a) {
  std::vector<double> values(std::min(a.rows, a.columns));
  const int m = fortran(a.columns);
  const int n = fortran(a.rows);
  const int one = 1;
  with_workspace("singular_values", [&](double* work, const int* size, int* info) {
    dgesvd_("N", "N", &m, &n, a.values.data(), &m, values.data(), nullptr, &one, nullptr, &one,
            work, size, info, 1, 1);
  });
  return values;
}

std::vector<double> symmetric_eigenvalues(Matrix a) {
  std::vector<double> values(a.rows);
  const int n = fortran(a.rows);
  with_workspace("symmetric_eigenvalues", [&](double* work, const int* size, int* info) {
    dsyev_("N", "L", &n, a.values.data(), &n, values.data(), work, size, info, 1, 1);
  });
  return values;
}

}  // namespace qkspec::eig
