#pragma once

#include <functional>

#include "qk/eig/eig.hpp"

namespace qkspec::bench {

struct Contender {
  std::string name;
  std::function<eig::Spectra(std::span<const double> matrices, std::size_t order)> solve;
};

/// Every solver of the interface, with Eigen built for the instruction set in use; and MKL's DGEEV
/// if libmkl_rt loads, from $QKSPEC_MKL or the library path.
std::vector<Contender> contenders();

}  // namespace qkspec::bench
