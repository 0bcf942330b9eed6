#include <Eigen/Eigenvalues>

#include "qk/eig/backends.hpp"

// bench-eigen compiles this file again for each instruction set, under another name.
namespace qkspec::eig {

bool solve_with_eigen(const double* matrix, Values values) {
  const auto order = static_cast<Eigen::Index>(values.size());
  // Eigen slows sharply when its stride is a multiple of 128, and has no way to set one. A border
  // of zeros changes it, and only adds a last eigenvalue of 0.
  const Eigen::Index padded = order % 128 == 0 ? order + 2 : order;
  Eigen::MatrixXd a = Eigen::MatrixXd::Zero(padded, padded);
  a.topLeftCorner(order, order) = Eigen::Map<const Eigen::MatrixXd>(matrix, order, order);
  const Eigen::EigenSolver<Eigen::MatrixXd> solver(a, false);
  if (solver.info() != Eigen::Success) return false;
  std::copy_n(solver.eigenvalues().data(), order, values.begin());
  return true;
}

}  // namespace qkspec::eig
