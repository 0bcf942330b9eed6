#include <fmt/format.h>

#include "cli/commands.hpp"
#include "qk/checkpoint/npy.hpp"
#include "qk/eig/backends.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::cli {
namespace {

constexpr std::size_t kEntriesAtOnce = 1 << 18;

int run(const Arguments& arguments) {
  const eig::Solver solver = chosen_solver(arguments);
  const checkpoint::MatrixBatch batch = checkpoint::read_npy(arguments.operands[0]);
  std::string csv = "matrix,re,im\n";
  std::size_t unconverged = 0;
  // In parts, to show progress. The last takes the remainder, so that no part is
  // so small that it would be solved another way.
  const std::size_t size = batch.order * batch.order;
  const std::size_t part = 8 * thread_count() * (1 + kEntriesAtOnce / size);
  Progress progress(arguments.operands[0], static_cast<double>(batch.count()));
  for (std::size_t first = 0, count = 0; first < batch.count(); first += count) {
    count = batch.count() - first < 2 * part ? batch.count() - first : part;
    try {
      const eig::Spectra spectra = eig::eigenvalues(
          std::span(batch.values).subspan(first * size, count * size), batch.order, solver);
      for (std::size_t i = 0; i < spectra.values.size(); ++i) {
        csv += fmt::format("{},{},{}\n", first + i / batch.order, spectra.values[i].real(),
                           spectra.values[i].imag());
      }
      unconverged += spectra.unconverged;
    } catch (const eig::MatrixError& error) {
      fail("{}: matrix {} {}", arguments.operands[0], first + error.index, error.cause);
    }
    progress.advance(static_cast<double>(count));
  }
  if (unconverged > 0)
    warn(fmt::format("{} matrices did not converge in lanes, and LAPACK solved them", unconverged));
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
          run};
}

}  // namespace qkspec::cli
