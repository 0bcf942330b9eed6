#pragma once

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
MatrixBatch parse_npy(std::string_view bytes, const std::string& source);
MatrixBatch read_npy(const Path& path);

}  // namespace qkspec::checkpoint
