// Float32 products of any size, for pretrained models. Activations are plain rows, which a product
// gathers and scatters by pointer; the right factor is packed once, and used many times.
#pragma once

#include <cstdint>
#include <span>

#include "qk/kernels/panels.hpp"
#include "qk/support/aligned.hpp"

namespace qkspec::kernels {

constexpr std::size_t whole_panels(std::size_t columns) {
  return (columns + kPanelWidth - 1) / kPanelWidth * kPanelWidth;
}

/// Rows `stride` floats apart.
struct Strided {
  const float* data;
  std::size_t stride;
  std::size_t rows;
};

/// A row-major matrix whose rows have room for whole panels, as a product's output needs.
class Rows {
 public:
  /// Keeps the storage where it can, but not the values.
  void resize(std::size_t rows, std::size_t columns);

  void drop_last() { --rows_; }

  [[nodiscard]] std::size_t size() const { return rows_; }
  [[nodiscard]] std::span<float> operator[](std::size_t row) {
    return {values_.data() + row * stride_, columns_};
  }
  [[nodiscard]] std::span<const float> operator[](std::size_t row) const {
    return {values_.data() + row * stride_, columns_};
  }
  [[nodiscard]] Strided from(std::size_t row, std::size_t column, std::size_t rows) const {
    return {&values_[row * stride_ + column], stride_, rows};
  }
  /// Where each row starts, from this column.
  [[nodiscard]] std::vector<float*> pointers(std::size_t column = 0);

 private:
  Aligned<float> values_;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::size_t stride_ = 0;
};

/// A depth × columns matrix and a bias, in the order in which a product reads them.
struct Packed {
  /// Rows of the factor that are multiplied in one pass. Each pass is one float32 sum, and a longer
  /// one loses more of its small terms beside the huge activations that trained models have.
  static constexpr std::size_t kDepthBlock = 128;

  /// The bias is then zero, and the matrix must be set whole.
  void resize(std::size_t new_depth, std::size_t new_columns);
  /// Sets one panel's columns to up to 32 vectors of `depth` floats.
  void set_panel(std::size_t panel, Strided vectors);
  /// Sets the rows from `top` on, in whole groups of 32 but for the matrix's last rows.
  void set_rows(Strided rows, std::size_t top = 0);
  /// Where the 32 floats of a row of a panel start.
  [[nodiscard]] std::size_t offset(std::size_t row, std::size_t panel) const;

  std::size_t depth = 0;
  std::size_t columns = 0;
  Aligned<float> values;
  Aligned<float> bias;
};

/// The top left corner of a factor.
struct Corner {
  std::size_t depth = SIZE_MAX;
  std::size_t columns = SIZE_MAX;
};

/// out[i] (+)= a[i]·b + bias, on the calling thread. A row's result does not depend on the others.
void multiply(std::span<float* const> out, Write write, std::span<const float* const> a,
              const Packed& b, Corner corner = {});

}  // namespace qkspec::kernels
