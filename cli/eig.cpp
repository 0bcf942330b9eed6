#include <fmt/format.h>

#include "cli/commands.hpp"
#include "qk/checkpoint/npy.hpp"
#include "qk/eig/backends.hpp"

namespace qkspec::cli {
namespace {

int run(const Arguments& arguments) {
  const eig::Solver solver = chosen_solver(arguments);
  const checkpoint::MatrixBatch batch = checkpoint::read_npy(arguments.operands[0]);
  std::string csv = "matrix,re,im\n";
  try {
    const eig::Spectra spectra = eig::eigenvalues(batch.values, batch.order, solver);
    for (std::size_t i = 0; i < spectra.values.size(); ++i) {
      csv += fmt::format("{},{},{}\n", i / batch.order, spectra.values[i].real(),
                         spectra.values[i].imag());
    }
  } catch (const eig::MatrixError& error) {
    fail("{}: {}", arguments.operands[0], error.what());
  }
  if (const auto output = arguments.output()) {
    write_file(*output, csv);
  } else {
    print(csv);
  }
  return 0;
}

}  // namespace

Option solver_option() {
  return {"solver", "NAME",
          fmt::format("{} (default: {})", fmt::join(eig::kSolvers.spellings, ", "),
                      eig::kSolvers.of(eig::kDefaultSolver))};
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
          run};
}

}  // namespace qkspec::cli
