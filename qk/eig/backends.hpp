// The solvers behind eig.hpp.
#pragma once

#include "qk/eig/eig.hpp"
#include "qk/eig/fortran.hpp"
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

/// Whether lanes are faster than LAPACK for this many matrices of this order.
bool lanes_pay(std::size_t order, std::size_t count);
/// Fills `spectra`, which must have its size. `patience` is as for reduce_lanes.
void solve_in_lanes(std::span<const double> matrices, Spectra& spectra, int patience = 120);

/// OpenBLAS would start threads of its own inside ours, and round differently for each count.
void hold_blas_to_one_thread();
/// OpenBLAS's version and the kernel that it chose for this CPU.
std::string blas_kernel();

}  // namespace qkspec::eig
