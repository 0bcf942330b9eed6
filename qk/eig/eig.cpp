#include "qk/eig/eig.hpp"

#include <algorithm>
#include <cmath>

#include "qk/eig/backends.hpp"
#include "qk/support/parallel.hpp"

namespace qkspec::eig {

MatrixError::MatrixError(std::size_t matrix, const std::string& why)
    : std::runtime_error(fmt::format("matrix {} {}", matrix, why)), index(matrix), cause(why) {}

Spectra eigenvalues(std::span<const double> matrices, std::size_t order, Solver solver) {
  const std::size_t size = order * order;
  if (order == 0 || matrices.size() % size != 0) {
    throw std::invalid_argument(
        "eigenvalues: matrices must hold whole matrices of a positive order");
  }
  hold_blas_to_one_thread();
  const std::size_t count = matrices.size() / size;
  Spectra spectra{order, std::vector<std::complex<double>>(count * order)};
  const auto solve = solver == Solver::Eigen       ? solve_with_eigen
                     : solver == Solver::Armadillo ? solve_with_armadillo
                                                   : solve_with_lapack;
  parallel_for(count, [&](std::size_t index, std::size_t) {
    const auto matrix = matrices.subspan(index * size, size);
    // LAPACK 3.11 can write out of bounds on such input.
    if (!std::all_of(matrix.begin(), matrix.end(), [](double x) { return std::isfinite(x); })) {
      throw MatrixError(index, "has an entry that is NaN or infinite; mend or remove it");
    }
    if (!solve(matrix.data(), std::span(spectra.values).subspan(index * order, order))) {
      throw MatrixError(
          index, fmt::format("did not converge in {}; try another solver", kSolvers.of(solver)));
    }
  });
  return spectra;
}

}  // namespace qkspec::eig
