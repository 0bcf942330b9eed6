// Matrices that are hard for eigenvalue solvers.
#pragma once

#include <complex>
#include <span>
#include <string>

#include "bench/speed/accuracy/exact.hpp"
#include "qk/eig/dense.hpp"
#include "stats/random.hpp"

namespace qkspec::test {

using bench::pairing_distance;
using bench::Spectrum;

struct Hard {
  std::string name;
  eig::Matrix matrix;
  Spectrum spectrum{};  // empty if it is not known
  double tolerance = 0;
};

eig::Matrix gaussian_matrix(std::size_t order, stats::Random& random);
/// QAQᵀ for a random orthogonal Q.
eig::Matrix rotated(const eig::Matrix& a, stats::Random& random);
/// The 21 kinds of matrix in LAPACK's own tests of DGEEV.
std::vector<Hard> lapack_kinds(std::size_t order, stats::Random& random);
/// Matrices that have stalled or misled QR codes, with their spectra.
std::vector<Hard> traps();

/// σ_min(A − λI), by a full SVD.
double plain_least_singular_value(const eig::Matrix& a, std::complex<double> shift);

}  // namespace qkspec::test
