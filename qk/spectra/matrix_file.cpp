#include "qk/spectra/matrix_file.hpp"

#include "qk/checkpoint/npy.hpp"
#include "qk/support/error.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::spectra {

std::string eigenvalues_as_csv(const std::string& file, eig::Solver solver) {
  constexpr std::size_t kEntriesAtOnce = 1 << 18;
  const checkpoint::MatrixBatch batch = checkpoint::read_npy(file);
  std::string csv = "matrix,re,im\n";
  std::size_t unconverged = 0;
  // In parts, to show progress. The last takes the remainder, so that no part is
  // so small that it would be solved another way.
  const std::size_t size = batch.order * batch.order;
  const std::size_t part = 8 * thread_count() * (1 + kEntriesAtOnce / size);
  Progress progress(file, static_cast<double>(batch.count()));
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
      fail("{}: matrix {} {}", file, first + error.index, error.cause);
    }
    progress.advance(static_cast<double>(count));
  }
  if (unconverged > 0)
    warn(fmt::format("{} matrices did not converge in lanes, and LAPACK solved them", unconverged));
  return csv;
}

}  // namespace qkspec::spectra
