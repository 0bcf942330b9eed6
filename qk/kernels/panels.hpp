// Float32 matrices cut into panels of 32 columns, and products of them.
//
// A panel is rows × 32, row-major and contiguous, so one head's queries, keys or values are one
// panel, and one register-tiled kernel serves every product without packing. Data is aligned to
// 64 bytes, and row counts are multiples of 32.
#pragma once

#include <cstddef>
#include <type_traits>

namespace qkspec::kernels {

inline constexpr std::size_t kPanelWidth = 32;

template <class T>
struct PanelView {
  T* data = nullptr;
  std::size_t rows = 0;
  std::size_t count = 0;

  [[nodiscard]] std::size_t columns() const { return count * kPanelWidth; }
  [[nodiscard]] std::size_t size() const { return rows * columns(); }
  [[nodiscard]] T* row(std::size_t panel, std::size_t index = 0) const {
    return data + (panel * rows + index) * kPanelWidth;
  }
  [[nodiscard]] T& at(std::size_t index, std::size_t column) const {
    return row(column / kPanelWidth, index)[column % kPanelWidth];
  }
  [[nodiscard]] PanelView slice(std::size_t first, std::size_t panels = 1) const {
    return {row(first), rows, panels};
  }
  template <class U, class = std::enable_if_t<std::is_same_v<U, const T>>>
  operator PanelView<U>() const {
    return {data, rows, count};
  }
};
using Panels = PanelView<float>;
using ConstPanels = PanelView<const float>;

enum class Write { Assign, Add };

/// out (+)= a·b + bias. `bias` has one entry a column, or is null.
void multiply(Panels out, Write write, ConstPanels a, ConstPanels b, const float* bias = nullptr);
/// out += aᵀ·b.
void add_transposed_product(Panels out, ConstPanels a, ConstPanels b);
/// sums[j] += Σᵢ a(i, j).
void add_column_sums(float* sums, ConstPanels a);
/// out = aᵀ.
void transpose(Panels out, ConstPanels a);

}  // namespace qkspec::kernels
