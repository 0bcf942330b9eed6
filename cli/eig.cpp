#include "cli/commands.hpp"
#include "qk/eig/solvers.hpp"
#include "qk/spectra/matrix_file.hpp"

namespace qkspec::cli {
namespace {

struct EigOptions {
  eig::Solver solver = eig::kDefaultSolver;
  spectra::Precision precision = spectra::Precision::Double;
};

Settings settings_of(EigOptions& o) {
  return {{"solver", "NAME", "{}; batched is qkspec's own", field::choice(o.solver, eig::kSolvers)},
          {"precision", "WHICH", "double, or single for about twice the speed",
           field::choice(o.precision, spectra::kPrecisions)}};
}

int run_eig(const Arguments& arguments) {
  const auto [solver, precision] = parsed<EigOptions>(arguments);
  spectra::solve_file(arguments.operands[0], arguments.output(), solver, precision);
  return 0;
}

}  // namespace

Command eig_command() {
  return {
      "qkspec eig",
      "Print the eigenvalues of one real n×n matrix, or of a b×n×n batch of them.",
      "FILE.npy",
      1,
      1,
      listed<EigOptions>(
          {{"output,o", "FILE",
            "save them here: as a complex array if the name ends in .npy, and otherwise as CSV"}}),
      {"cores.npy --solver lapack", "- -o values.npy < cores.npy"},
      run_eig};
}

}  // namespace qkspec::cli
