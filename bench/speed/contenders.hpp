#pragma once

#include <functional>

#include "qk/checkpoint/npy.hpp"
#include "qk/eig/eig.hpp"
#include "qk/options/arguments.hpp"

namespace qkspec::bench {

/// Solves one batch each time that it is called, and returns the seconds that it took. If it is
/// given spectra, it fills them.
using Lap = std::function<double(eig::Spectra*)>;

struct Contender {
  std::string name;
  /// Does what need not be timed, such as converting or sending the batch, which must outlive it.
  std::function<Lap(const checkpoint::MatrixBatch&)> prepare;
  bool single = false;  // in precision

  [[nodiscard]] bool is_peer() const { return !name.starts_with("batched"); }
};

/// Every solver of the interface, with Eigen built for the instruction set in use; MKL's DGEEV if
/// libmkl_rt loads, from $QKSPEC_MKL or the library path; and NumPy and PyTorch if a Python is
/// named.
std::vector<Contender> contenders(const Arguments& arguments);

}  // namespace qkspec::bench
