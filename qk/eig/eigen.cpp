#include <Eigen/Eigenvalues>

#include "qk/eig/solvers.hpp"

// bench-eigen compiles this file again for each instruction set, under another name.
namespace qkspec::eig {
namespace {

template <int Order>
bool solve_at_order(const double* matrix, Values values) {
  using Square = Eigen::Matrix<double, Order, Order>;
  const auto order = static_cast<Eigen::Index>(values.size());
  // Eigen slows sharply when its stride is a multiple of 128, and has no way to set one. A border
  // of zeros changes it, and only adds a last eigenvalue of 0.
  const Eigen::Index padded = order % 128 == 0 ? order + 2 : order;
  thread_local Square a;
  thread_local Eigen::EigenSolver<Square> solver;
  a.setZero(padded, padded);
  a.topLeftCorner(order, order) = Eigen::Map<const Square>(matrix, order, order).transpose();
  if (solver.compute(a, false).info() != Eigen::Success) return false;
  std::copy_n(solver.eigenvalues().data(), order, values.begin());
  return true;
}

}  // namespace

bool solve_with_eigen(const double* matrix, Values values) {
#ifdef QKSPEC_EIGEN_FIXED_ORDERS  // its best, which takes long to compile
  if (values.size() == 2) return solve_at_order<2>(matrix, values);
  if (values.size() == 3) return solve_at_order<3>(matrix, values);
  if (values.size() == 4) return solve_at_order<4>(matrix, values);
#endif
  return solve_at_order<Eigen::Dynamic>(matrix, values);
}

}  // namespace qkspec::eig
