#include "qk/eig/eig.hpp"

#include <cmath>

#include "qk/eig/backends.hpp"
#include "qk/eig/lanes.hpp"
#include "qk/support/parallel.hpp"

namespace qkspec::eig {

MatrixError::MatrixError(std::size_t matrix, const std::string& why)
    : std::runtime_error(fmt::format("matrix {} {}", matrix, why)), index(matrix), cause(why) {}

void solve_one(Solver solver, const double* matrix, Values values, std::size_t index) {
  // LAPACK 3.11 can write out of bounds on such input.
  if (!std::isfinite(magnitudes(matrix, values.size() * values.size()).largest)) {
    throw MatrixError(index, "has an entry that is NaN or infinite; mend or remove it");
  }
  const auto solve = solver == Solver::Eigen       ? solve_with_eigen
                     : solver == Solver::Armadillo ? solve_with_armadillo
                                                   : solve_with_lapack;
  if (!solve(matrix, values)) {
    throw MatrixError(
        index, fmt::format("did not converge in {}; try another solver", kSolvers.of(solver)));
  }
}

Spectra eigenvalues(std::span<const double> matrices, std::size_t order, Solver solver) {
  const std::size_t size = order * order;
  if (size == 0 || matrices.size() % size != 0) {
    throw std::invalid_argument(
        "eigenvalues: matrices must hold whole matrices of a positive order");
  }
  hold_blas_to_one_thread();
  const std::size_t count = matrices.size() / size;
  Spectra spectra{order, std::vector<std::complex<double>>(count * order)};
  if (solver == Solver::Batched && lanes_pay(order, count)) {
    solve_in_lanes(matrices, spectra);
    return spectra;
  }
  if (solver == Solver::Batched) {
    spectra.handed_over = count;
    solver = Solver::Lapack;
  }
  parallel_for(count, [&](std::size_t index, std::size_t) {
    solve_one(solver, &matrices[index * size],
              std::span(spectra.values).subspan(index * order, order), index);
  });
  return spectra;
}

}  // namespace qkspec::eig
