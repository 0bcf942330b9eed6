// Numbers as they lie in a mapped file. Nothing here assumes alignment.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace qkspec::checkpoint {

enum class Type { F64, F32, F16, BF16 };
std::size_t size_of(Type type);

/// A strided matrix. A vector is one row, and an absent tensor has no rows.
struct View {
  const char* data = nullptr;
  Type type = Type::F32;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t row_stride = 0;  // strides count elements
  std::size_t column_stride = 0;

  [[nodiscard]] bool empty() const { return rows == 0; }
  [[nodiscard]] View transposed() const {
    return {data, type, columns, rows, column_stride, row_stride};
  }
  [[nodiscard]] View row_range(std::size_t first, std::size_t count) const {
    return {
        data + first * row_stride * size_of(type), type, count, columns, row_stride, column_stride};
  }
  [[nodiscard]] View column_range(std::size_t first, std::size_t count) const {
    return empty() ? *this : transposed().row_range(first, count).transposed();
  }

  /// Converts into `out`, row-major.
  void read(double* out) const;
  void read(float* out) const;
};

struct Tensor {
  std::string file;
  std::string type_name;  // as in safetensors: "F32", "I8", …
  std::vector<std::size_t> shape;
  std::vector<std::size_t> strides;
  const char* data = nullptr;

  /// Nothing for integers and the narrow formats of quantised models.
  [[nodiscard]] std::optional<Type> type() const;
};
using Tensors = std::map<std::string, Tensor>;

/// The strides of a row-major tensor.
std::vector<std::size_t> dense_strides(const std::vector<std::size_t>& shape);
/// The product of `shape` and `element_size`; nothing if it overflows.
std::optional<std::size_t> extent(const std::vector<std::size_t>& shape, std::size_t element_size);

}  // namespace qkspec::checkpoint
