#include <fmt/ranges.h>

#include "cli/commands.hpp"
#include "qk/eig/backends.hpp"
#include "qk/spectra/matrix_file.hpp"
#include "qk/support/outputs.hpp"

namespace qkspec::cli {
namespace {

int run_eig(const Arguments& arguments) {
  const std::string csv =
      spectra::eigenvalues_as_csv(arguments.operands[0], chosen_solver(arguments));
  if (const auto output = arguments.output()) {
    write_file(*output, csv);
  } else {
    print(csv);
  }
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
          {solver_option(), {"output,o", "FILE", "write the CSV here, not to standard output"}},
          {"cores.npy --solver lapack"},
          run_eig};
}

}  // namespace qkspec::cli
