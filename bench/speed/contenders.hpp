// The solvers that bench-eigen races.
#pragma once

#include <functional>

#include "qk/checkpoint/npy.hpp"
#include "qk/eig/solvers.hpp"
#include "qk/options/settings.hpp"

namespace qkspec::bench {

/// Solves one batch each time that it is called, fills the spectra, and returns the seconds that
/// the solver took. It throws a MatrixError or a PeerError if the solver fails.
using TimedSolve = std::function<double(eig::Spectra&)>;

/// Speed-ups are over the fastest `Peer`. A `Symmetric` solver takes no other kind of matrix.
enum class Role { Peer, Ours, Symmetric };

struct Contender {
  std::string name;
  /// Does what need not be timed, such as converting or sending the batch, which must outlive it.
  std::function<TimedSolve(const checkpoint::MatrixBatch&)> prepare;
  Role role = Role::Peer;
  bool single = false;  // in precision
};

struct PeerOptions {
  std::vector<Path> files;
  std::optional<std::string> python;
  std::size_t timeout = 60;  // seconds
};
Settings settings_of(PeerOptions& options);

/// Every solver of the interface, with Eigen built for the instruction set in use; MKL's DGEEV if
/// libmkl_rt loads, from $QKSPEC_MKL or the library path; NumPy and PyTorch if a Python is named;
/// and the user's files.
std::vector<Contender> contenders(const PeerOptions& options);

using SolveMatrix = std::function<bool(const double* matrix, eig::Values values)>;
SolveMatrix with_dgeev(eig::Dgeev* dgeev);
/// One matrix at a time, on every thread.
eig::Spectra solve_each(std::span<const double> matrices, std::size_t order,
                        const SolveMatrix& solve);

/// Loads a LAPACK, or any shared library, to run on one thread. Null if it does not load.
void* open_library(const std::string& file);
/// Null unless that file itself holds the function. dlsym would also search the libraries that it
/// links, and so find another's solver.
void* own_function(void* library, const char* name);

}  // namespace qkspec::bench
