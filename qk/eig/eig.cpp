#include "qk/eig/eig.hpp"

#include <algorithm>
#include <cmath>

#include "qk/eig/backends.hpp"
#include "qk/eig/float_mode.hpp"
#include "qk/support/parallel.hpp"

namespace qkspec::eig {
namespace {

template <class T>
SpectraOf<T> solve_all(std::span<const T> matrices, std::size_t order, Solver solver) {
  if (order * order == 0 || matrices.size() % (order * order) != 0) {
    throw std::invalid_argument(
        "eigenvalues: matrices must hold whole matrices of a positive order");
  }
  std::vector<std::complex<T>> values(matrices.size() / order);
  const Handovers handovers = solve_into(matrices, order, values.data(), solver);
  return {order, std::move(values), handovers.all, handovers.unconverged};
}

template <class T>
void require_finite(std::span<std::complex<T>> values, std::size_t index) {
  for (const std::complex<T> value : values) {
    if (!std::isfinite(value.real()) || !std::isfinite(value.imag()))
      throw MatrixError(index, "has an eigenvalue too large for its precision; scale it down");
  }
}

}  // namespace

MatrixError::MatrixError(std::size_t matrix, const std::string& why)
    : std::runtime_error(fmt::format("matrix {} {}", matrix, why)), index(matrix), cause(why) {}

void solve_one(Solver solver, const double* matrix, Values values, std::size_t index) {
  const DefaultFloatMode mode;
  // LAPACK 3.11 can write out of bounds on such input.
  if (!std::all_of(matrix, matrix + values.size() * values.size(),
                   [](double x) { return std::isfinite(x); })) {
    throw MatrixError(index, "has an entry that is NaN or infinite; mend or remove it");
  }
  if (!kSolverTable.at(static_cast<std::size_t>(solver)).solve(matrix, values)) {
    throw MatrixError(
        index, fmt::format("did not converge in {}; try another solver", kSolvers.of(solver)));
  }
  require_finite(values, index);
}

void solve_one(Solver solver, const float* matrix, std::span<std::complex<float>> values,
               std::size_t index) {
  const DefaultFloatMode mode;
  const std::vector<double> wide(matrix, matrix + values.size() * values.size());
  std::vector<std::complex<double>> found(values.size());
  solve_one(solver, wide.data(), found, index);
  std::copy(found.begin(), found.end(), values.begin());
  require_finite(values, index);
}

template <class T>
Handovers solve_into(std::span<const T> matrices, std::size_t order, std::complex<T>* values,
                     Solver solver) {
  const std::size_t size = order * order;
  const std::size_t count = matrices.size() / size;
  const bool batched = kSolverTable.at(static_cast<std::size_t>(solver)).lanes_first;
  if (batched && fits_lanes(order)) return solve_in_lanes(matrices, order, values);
  const OneBlasThread alone;
  const std::size_t share = 1 + 256 / size;
  parallel_for((count + share - 1) / share, [&](std::size_t part, std::size_t) {
    for (std::size_t index = part * share; index < std::min((part + 1) * share, count); ++index)
      solve_one(batched ? Solver::Lapack : solver, &matrices[index * size],
                std::span(values + index * order, order), index);
  });
  return {batched ? count : 0};
}

template Handovers solve_into(std::span<const double>, std::size_t, std::complex<double>*, Solver);
template Handovers solve_into(std::span<const float>, std::size_t, std::complex<float>*, Solver);

void require_floats(std::span<const double> matrices, std::size_t order) {
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    const double x = matrices[i];
    if (std::abs(static_cast<float>(x) - x) > 0x1p-23 * std::abs(x)) {
      throw MatrixError(i / (order * order),
                        fmt::format("has the entry {:g}, which is too {} for single precision; "
                                    "scale the matrix, or use double precision",
                                    x, std::abs(x) > 1 ? "large" : "small"));
    }
  }
}

Spectra eigenvalues(std::span<const double> matrices, std::size_t order, Solver solver) {
  return solve_all(matrices, order, solver);
}

SpectraOf<float> eigenvalues_single(std::span<const float> matrices, std::size_t order,
                                    Solver solver) {
  return solve_all(matrices, order, solver);
}

}  // namespace qkspec::eig
