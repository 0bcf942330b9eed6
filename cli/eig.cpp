#include <fmt/ranges.h>

#include "cli/commands.hpp"
#include "qk/eig/solvers.hpp"
#include "qk/spectra/matrix_file.hpp"

namespace qkspec::cli {
namespace {

int run_eig(const Arguments& arguments) {
  spectra::solve_file(arguments.operands[0], arguments.output(), chosen_solver(arguments),
                      spectra::kPrecisions.parse(arguments.text("precision").value_or("double")));
  return 0;
}

}  // namespace

Option solver_option() {
  return one_of(eig::kSolvers.spellings,
                {"solver", "NAME",
                 fmt::format("{} (default: {})", fmt::join(eig::kSolvers.spellings, ", "),
                             eig::kSolvers.of(eig::kDefaultSolver))});
}

eig::Solver chosen_solver(const Arguments& arguments) {
  const auto name = arguments.text("solver");
  return name ? eig::kSolvers.parse(*name) : eig::kDefaultSolver;
}

Command eig_command() {
  return {"qkspec eig",
          "Print the eigenvalues of one real n×n matrix, or of a batch b×n×n.",
          "FILE.npy",
          1,
          1,
          {solver_option(),
           one_of(spectra::kPrecisions.spellings,
                  {"precision", "WHICH", "double (default), or single for about twice the speed"}),
           {"output,o", "FILE",
            "a complex array if it ends in .npy, else CSV (default: standard output)"}},
          {"cores.npy --solver lapack", "- -o values.npy < cores.npy"},
          run_eig};
}

}  // namespace qkspec::cli
