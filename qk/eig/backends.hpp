// The solvers behind eig.hpp. Each takes one finite matrix, and returns whether it converged.
#pragma once

#include "qk/eig/eig.hpp"
#include "qk/support/names.hpp"

namespace qkspec::eig {

inline constexpr Names<Solver, 3> kSolvers{"solver", {"eigen", "armadillo", "lapack"}};

using Values = std::span<std::complex<double>>;

bool solve_with_eigen(const double* matrix, Values values);
bool solve_with_armadillo(const double* matrix, Values values);
bool solve_with_lapack(const double* matrix, Values values);

/// OpenBLAS would start threads of its own inside ours, and round differently for each count.
void hold_blas_to_one_thread();
/// OpenBLAS's version and the kernel that it chose for this CPU.
std::string blas_kernel();

}  // namespace qkspec::eig
