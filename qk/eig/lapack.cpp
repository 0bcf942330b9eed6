#include <algorithm>
#include <mutex>

#include "qk/eig/blas.hpp"
#include "qk/eig/fortran.hpp"
#include "qk/support/parallel.hpp"

namespace qkspec::eig {

namespace {

std::mutex blas_mutex;
int blas_holders = 0;
int blas_threads = 1;

// An OpenBLAS that was built on OpenMP sets OpenMP's count too.
void set_blas_threads(int count) {
  const std::size_t ours = thread_count();
  openblas_set_num_threads(count);
  if (thread_count() != ours) set_threads(ours);
}

}  // namespace

OneBlasThread::OneBlasThread() {
  const std::scoped_lock lock(blas_mutex);
  if (blas_holders++ > 0) return;
  blas_threads = openblas_get_num_threads();
  if (blas_threads != 1) set_blas_threads(1);
}

OneBlasThread::~OneBlasThread() {
  const std::scoped_lock lock(blas_mutex);
  if (--blas_holders == 0 && blas_threads != 1) set_blas_threads(blas_threads);
}

std::string blas_kernel() {
  const std::string config = openblas_get_config();  // "OpenBLAS 0.3.21 NO_LAPACKE …"
  return config.substr(0, config.find(' ', config.find(' ') + 1)) + " " + openblas_get_corename();
}

bool solve_with_lapack(const double* matrix, Values values) {
  return solve_with_dgeev(dgeev_, matrix, values);
}

bool solve_with_dgeev(Dgeev* dgeev, const double* matrix, Values values) {
  const std::size_t order = values.size();
  // Columns a power of two apart share cache sets, so the copy is given a longer stride.
  const std::size_t stride = order % 32 == 0 ? order + 8 : order;
  thread_local std::vector<double> a;
  thread_local std::vector<double> real;
  thread_local std::vector<double> imaginary;
  thread_local std::vector<double> work;
  thread_local std::pair<decltype(dgeev), std::size_t> prepared;
  a.resize(order * stride);
  real.resize(order);
  imaginary.resize(order);
  for (std::size_t i = 0; i < order; ++i) {
    for (std::size_t j = 0; j < order; ++j) a[j * stride + i] = matrix[i * order + j];
  }
  const int n = static_cast<int>(order);
  const int lda = static_cast<int>(stride);
  const int one = 1;
  int info = 0;
  const auto call = [&](double* space, int size) {
    dgeev("N", "N", &n, a.data(), &lda, real.data(), imaginary.data(), nullptr, &one, nullptr, &one,
          space, &size, &info, 1, 1);
  };
  if (prepared != std::pair(dgeev, order)) {
    prepared = {dgeev, order};
    double best_size = 0;
    call(&best_size, -1);
    work.resize(static_cast<std::size_t>(best_size));
  }
  call(work.data(), static_cast<int>(work.size()));
  for (std::size_t i = 0; i < order; ++i) values[i] = {real[i], imaginary[i]};
  return info == 0;
}

}  // namespace qkspec::eig
