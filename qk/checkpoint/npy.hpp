#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "qk/support/files.hpp"

namespace qkspec::checkpoint {

/// Square matrices, one after another, row-major.
struct MatrixBatch {
  std::size_t order = 0;
  std::vector<double> values;

  [[nodiscard]] std::size_t count() const { return values.size() / (order * order); }
};

/// NumPy's .npy, of shape n × n or b × n × n: floats or integers, in C or Fortran order and either
/// byte order.
MatrixBatch read_npy(const Path& path);

/// Reads the same from a file, a pipe or "-", some matrices at a time. Only an array in Fortran
/// order is held whole, since each of its matrices is spread over the file.
class NpyReader {
 public:
  explicit NpyReader(const Path& path);
  NpyReader(const NpyReader&) = delete;
  NpyReader& operator=(const NpyReader&) = delete;
  ~NpyReader();

  std::string source;
  std::size_t order = 0;
  std::size_t count = 0;

  /// Fills `values` with the next matrices.
  template <class T>
  void read(std::span<T> values);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The start of a .npy file of this dtype, such as "<c16", and shape.
std::string npy_header(std::string_view type, std::size_t rows, std::size_t columns);

}  // namespace qkspec::checkpoint
