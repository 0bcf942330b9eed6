// The solvers behind eig.hpp.
#pragma once

#include "qk/eig/eig.hpp"
#include "qk/eig/fortran.hpp"
#include "qk/eig/lanes.hpp"
#include "qk/support/names.hpp"

namespace qkspec::eig {

inline constexpr Names<Solver, 4> kSolvers{"solver", {"eigen", "armadillo", "lapack", "batched"}};

using Values = std::span<std::complex<double>>;

/// Each takes one finite matrix, and returns whether it converged.
bool solve_with_eigen(const double* matrix, Values values);
bool solve_with_armadillo(const double* matrix, Values values);
bool solve_with_lapack(const double* matrix, Values values);

/// The same through any library's DGEEV.
bool solve_with_dgeev(decltype(dgeev_)* dgeev, const double* matrix, Values values);

/// Throws the MatrixError for matrix `index` unless it is finite and `solver` converges on it.
void solve_one(Solver solver, const double* matrix, Values values, std::size_t index);
void solve_one(Solver solver, const float* matrix, std::span<std::complex<float>> values,
               std::size_t index);

struct Handovers {
  std::size_t all = 0;
  std::size_t unconverged = 0;
  /// Not handed over, but left to the lanes' own QR iteration.
  std::size_t swept = 0;
};

/// As eigenvalues(), into the caller's memory, which has `order` values for each matrix.
template <class T>
Handovers solve_into(std::span<const T> matrices, std::size_t order, std::complex<T>* values,
                     Solver solver);

/// Whether lanes are faster than LAPACK for this many matrices of this order.
bool lanes_pay(std::size_t order, std::size_t count);
template <class T>
Handovers solve_in_lanes(std::span<const T> matrices, std::size_t order, std::complex<T>* values,
                         LaneMethod method = {});

/// OpenBLAS would start threads of its own inside ours, and round differently for each count. Its
/// setting belongs to the whole process, so the last of these to end puts it back.
struct OneBlasThread {
  OneBlasThread();
  OneBlasThread(const OneBlasThread&) = delete;
  OneBlasThread& operator=(const OneBlasThread&) = delete;
  ~OneBlasThread();
};
/// OpenBLAS's version and the kernel that it chose for this CPU.
std::string blas_kernel();

}  // namespace qkspec::eig
