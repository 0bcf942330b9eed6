// The table of solvers, and what the rest of qkspec needs of them beyond eig.hpp.
#pragma once

#include "qk/eig/eig.hpp"
#include "qk/support/names.hpp"

namespace qkspec::eig {

using Values = std::span<std::complex<double>>;
/// Takes one finite matrix, row by row. Fills in its eigenvalues, and returns whether it converged.
using SolveOne = bool(const double* matrix, Values values);

struct SolverRow {
  std::string_view name;
  SolveOne* solve;
  /// Vector lanes take every matrix that they can, and `solve` gets only the rest.
  bool lanes_first = false;
};

SolveOne solve_with_eigen, solve_with_armadillo, solve_with_lapack;

/// A `Solver` is an index into this table, so a new row goes last. It needs no enumerator.
inline constexpr std::array kSolverTable{
    SolverRow{"eigen", solve_with_eigen},
    SolverRow{"armadillo", solve_with_armadillo},
    SolverRow{"lapack", solve_with_lapack},
    SolverRow{.name = "batched", .solve = solve_with_lapack, .lanes_first = true},
};

inline constexpr auto kSolvers = [] {
  Names<Solver, kSolverTable.size()> names{"solver", {}};
  for (std::size_t i = 0; i < kSolverTable.size(); ++i) names.spellings[i] = kSolverTable[i].name;
  return names;
}();

/// Whether the batched solver puts matrices of this order into vector lanes.
bool fits_lanes(std::size_t order);

/// Counts of the matrices that the batched solver's quickest method did not solve.
struct Handovers {
  std::size_t all = 0;          // given to LAPACK
  std::size_t unconverged = 0;  // of those, because lanes did not converge
  std::size_t swept = 0;        // not given to LAPACK, but to the lanes' own QR iteration
};

/// As eigenvalues(), into the caller's memory, which has `order` values for each matrix.
template <class T>
Handovers solve_into(std::span<const T> matrices, std::size_t order, std::complex<T>* values,
                     Solver solver);

/// Throws a MatrixError if a cast to float would do more to some entry than round it.
void require_floats(std::span<const double> matrices, std::size_t order);

/// LAPACK's DGEEV, as any library exports it. The last two arguments are its strings' lengths.
using Dgeev = void(const char* left, const char* right, const int* n, double* a, const int* lda,
                   double* real, double* imaginary, double* vl, const int* ldvl, double* vr,
                   const int* ldvr, double* work, const int* work_size, int* info, std::size_t,
                   std::size_t);
/// As solve_with_lapack, through that library.
bool solve_with_dgeev(Dgeev* dgeev, const double* matrix, Values values);

}  // namespace qkspec::eig
