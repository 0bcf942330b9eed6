#include <algorithm>
#include <mutex>

#include "qk/eig/backends.hpp"

namespace qkspec::eig {

void hold_blas_to_one_thread() {
  static std::once_flag once;
  std::call_once(once, [] { openblas_set_num_threads(1); });
}

std::string blas_kernel() {
  const std::string config = openblas_get_config();  // "OpenBLAS 0.3.21 NO_LAPACKE …"
  return config.substr(0, config.find(' ', config.find(' ') + 1)) + " " + openblas_get_corename();
}

bool solve_with_lapack(const double* matrix, Values values) {
  return solve_with_dgeev(dgeev_, matrix, values);
}

bool solve_with_dgeev(decltype(dgeev_)* dgeev, const double* matrix, Values values) {
  const std::size_t order = values.size();
  // Rows a power of two apart share cache sets, so the copy is given a longer stride.
  const std::size_t stride = order % 32 == 0 ? order + 8 : order;
  std::vector<double> a(order * stride);
  for (std::size_t i = 0; i < order; ++i) std::copy_n(matrix + i * order, order, &a[i * stride]);
  std::vector<double> real(order);
  std::vector<double> imaginary(order);
  const int n = static_cast<int>(order);
  const int lda = static_cast<int>(stride);
  const int one = 1;
  int info = 0;
  const auto call = [&](double* work, int size) {
    dgeev("N", "N", &n, a.data(), &lda, real.data(), imaginary.data(), nullptr, &one, nullptr, &one,
          work, &size, &info, 1, 1);
  };
  double best_size = 0;
  call(&best_size, -1);
  std::vector<double> work(static_cast<std::size_t>(best_size));
  call(work.data(), static_cast<int>(work.size()));
  for (std::size_t i = 0; i < order; ++i) values[i] = {real[i], imaginary[i]};
  return info == 0;
}

}  // namespace qkspec::eig
