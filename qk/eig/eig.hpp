// Eigenvalues of many small real nonsymmetric matrices. This header stands alone.
#pragma once

#include <complex>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace qkspec::eig {

/// `Batched` takes one matrix to a vector lane. Its result for a matrix is the same, bit for bit,
/// whatever else is in the call.
enum class Solver { Eigen, Armadillo, Lapack, Batched };
inline constexpr Solver kDefaultSolver = Solver::Batched;

/// `order` eigenvalues for each matrix in turn, in no particular order within a matrix.
template <class Real>
struct SpectraOf {
  std::size_t order = 0;
  std::vector<std::complex<Real>> values;
  /// The matrices that `Batched` gave to LAPACK, and those of them that had not converged.
  std::size_t handed_over = 0;
  std::size_t unconverged = 0;

  [[nodiscard]] std::span<const std::complex<Real>> of(std::size_t matrix) const {
    return std::span(values).subspan(matrix * order, order);
  }
};
using Spectra = SpectraOf<double>;

/// A matrix with an entry or an eigenvalue that is not finite, or on which the solver did not
/// converge.
struct MatrixError : std::runtime_error {
  MatrixError(std::size_t matrix, const std::string& why);
  std::size_t index;
  std::string cause;
};

/// `matrices` holds order × order matrices one after another. Every solver reads them row by row,
/// as NumPy does. Column-major ones have the same eigenvalues, but may round differently.
/// Runs on OpenMP's threads. Neither they nor the caller's floating-point mode change a result.
Spectra eigenvalues(std::span<const double> matrices, std::size_t order,
                    Solver solver = kDefaultSolver);
/// Likewise in single precision, in which a vector has twice the lanes. Whatever does not go
/// through lanes is solved in double precision, and rounded.
SpectraOf<float> eigenvalues_single(std::span<const float> matrices, std::size_t order,
                                    Solver solver = kDefaultSolver);

}  // namespace qkspec::eig
