#include "qk/spectra/matrix_file.hpp"

#include <fmt/compile.h>

#include "qk/checkpoint/npy.hpp"
#include "qk/eig/solvers.hpp"
#include "qk/support/lower_case.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::spectra {
namespace {

using std::size_t;

template <class T>
std::string csv_rows(std::span<const std::complex<T>> values, size_t order, size_t first) {
  std::string rows;
  for (size_t i = 0; i < values.size(); ++i)
    fmt::format_to(std::back_inserter(rows), FMT_COMPILE("{},{},{}\n"), first + i / order,
                   values[i].real(), values[i].imag());
  return rows;
}

template <class T>
void solve_parts(checkpoint::NpyReader& reader, PendingFile& output, bool as_array,
                 eig::Solver solver) {
  constexpr size_t kEntriesAtOnce = 1 << 17;
  const size_t order = reader.order;
  const size_t size = order * order;
  const size_t lanes = eig::fits_lanes(order) ? 16 : 1;
  const size_t part = lanes * thread_count() * (1 + kEntriesAtOnce / lanes / size);
  std::string heading =
      as_array ? checkpoint::npy_header(fmt::format("<c{}", 2 * sizeof(T)), reader.count, order)
               : "matrix,re,im\n";
  std::vector<double> matrices;
  std::vector<float> narrowed;
  std::vector<std::complex<T>> values;
  Progress progress(reader.source, static_cast<double>(reader.count));
  for (size_t first = 0, count = 0; first < reader.count; first += count) {
    count = std::min(part, reader.count - first);
    matrices.resize(count * size);
    values.resize(count * order);
    reader.read(std::span(matrices));
    try {
      if constexpr (std::is_same_v<T, float>) {
        eig::require_floats(matrices, order);
        narrowed.assign(matrices.begin(), matrices.end());
        eig::solve_into<T>(narrowed, order, values.data(), solver);
      } else {
        eig::solve_into<T>(matrices, order, values.data(), solver);
      }
    } catch (const eig::MatrixError& error) {
      fail("{}: matrix {} {}", reader.source, first + error.index, error.cause);
    }
    output.write(std::exchange(heading, ""));
    as_array ? output.write({reinterpret_cast<const char*>(values.data()),
                             values.size() * sizeof(values[0])})
             : output.write(csv_rows<T>(values, order, first));
    if (DeferredStop::requested()) fail("{}: was stopped, and nothing is written", reader.source);
    progress.advance(static_cast<double>(count));
  }
  output.write(heading);
}

}  // namespace

void solve_file(const Path& input, const std::optional<Path>& output, eig::Solver solver,
                Precision precision) {
  const bool as_array = output && lower_case(output->extension()) == ".npy";
  if (output) require_writable({*output}, {input});
  if (output && !as_array) require_ending(*output, ".csv");
  checkpoint::NpyReader reader(input);
  PendingFile pending(output.value_or("/dev/stdout"));
  (precision == Precision::Double ? solve_parts<double> : solve_parts<float>)(reader, pending,
                                                                              as_array, solver);
  pending.finish();
  pending.publish();
}

}  // namespace qkspec::spectra
