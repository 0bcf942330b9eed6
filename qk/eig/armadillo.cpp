#define ARMA_DONT_USE_WRAPPER  // call OpenBLAS directly
#define ARMA_DONT_USE_HDF5
#define ARMA_DONT_USE_SUPERLU
#define ARMA_NO_DEBUG
#define ARMA_WARN_LEVEL 0
#include <armadillo>

#include "qk/eig/solvers.hpp"

namespace qkspec::eig {

bool solve_with_armadillo(const double* matrix, Values values) {
  const auto order = static_cast<arma::uword>(values.size());
  const arma::mat a(const_cast<double*>(matrix), order, order, false,
                    true);  // a view of the transpose
  arma::cx_vec result;
  if (!arma::eig_gen(result, a.t())) return false;
  std::copy(result.begin(), result.end(), values.begin());
  return true;
}

}  // namespace qkspec::eig
