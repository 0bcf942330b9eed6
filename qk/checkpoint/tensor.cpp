#include "qk/checkpoint/tensor.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

namespace qkspec::checkpoint {
namespace {

using std::size_t;
static_assert(std::endian::native == std::endian::little);

// Shifted into float32's fields, a half is right but for the exponent's bias. Subnormals are
// converted as integers instead, since subnormal float32 arithmetic is slow.
float from_half(std::uint16_t half) {
  const std::uint32_t magnitude = half & 0x7FFFU;
  const std::uint32_t small = 0U - static_cast<std::uint32_t>(magnitude < 0x400);
  const std::uint32_t special = 0U - static_cast<std::uint32_t>(magnitude >= 0x7C00);
  const std::uint32_t normal = ((magnitude << 13) + (112U << 23)) | (special & 0x7F800000U);
  const auto subnormal =
      std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
  return std::bit_cast<float>((small & subnormal) | (~small & normal) | (half & 0x8000U) << 16);
}

float from_brain_float(std::uint16_t bits) {
  return std::bit_cast<float>(std::uint32_t{bits} << 16);
}

template <class Stored, class Out, class Convert>
void read_as(const View view, Out* out, Convert convert) {
  const auto element = [&](size_t index) {
    Stored value;
    std::memcpy(&value, view.data + index * sizeof(Stored), sizeof(Stored));
    return static_cast<Out>(convert(value));
  };
  if (view.column_stride == 1) {
    // One head's columns are short runs far apart, which the processor does not fetch by itself.
    constexpr size_t kRowsAhead = 8;
    const size_t run = view.row_stride > view.columns ? view.columns * sizeof(Stored) : 0;
    for (size_t i = 0; i < view.rows; ++i) {
      for (size_t byte = 0; byte < run && i + kRowsAhead < view.rows; byte += 64)
        __builtin_prefetch(view.data + (i + kRowsAhead) * view.row_stride * sizeof(Stored) + byte);
      for (size_t j = 0; j < view.columns; ++j)
        out[i * view.columns + j] = element(i * view.row_stride + j);
    }
    return;
  }
  constexpr size_t kStrip = 8;  // columns at a time, so that a transposed read stays in cache
  for (size_t first = 0; first < view.columns; first += kStrip) {
    for (size_t i = 0; i < view.rows; ++i) {
      for (size_t j = first; j < std::min(first + kStrip, view.columns); ++j) {
        out[i * view.columns + j] = element(i * view.row_stride + j * view.column_stride);
      }
    }
  }
}

template <class Out>
void read_view(const View& view, Out* out) {
  const auto same = [](auto value) { return value; };
  switch (view.type) {
    case Type::F64:
      return read_as<double>(view, out, same);
    case Type::F32:
      return read_as<float>(view, out, same);
    case Type::F16:
      return read_as<std::uint16_t>(view, out, [](std::uint16_t bits) { return from_half(bits); });
    case Type::BF16:
      return read_as<std::uint16_t>(view, out,
                                    [](std::uint16_t bits) { return from_brain_float(bits); });
  }
}

}  // namespace

size_t size_of(Type type) { return type == Type::F64 ? 8 : type == Type::F32 ? 4 : 2; }

void View::read(double* out) const { read_view(*this, out); }
void View::read(float* out) const { read_view(*this, out); }

std::optional<Type> Tensor::type() const {
  if (type_name == "F64") return Type::F64;
  if (type_name == "F32") return Type::F32;
  if (type_name == "F16") return Type::F16;
  if (type_name == "BF16") return Type::BF16;
  return std::nullopt;
}

std::vector<size_t> dense_strides(const std::vector<size_t>& shape) {
  std::vector<size_t> strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

std::optional<size_t> extent(const std::vector<size_t>& shape, size_t element_size) {
  for (const size_t length : shape) {
    if (__builtin_mul_overflow(element_size, length, &element_size)) return std::nullopt;
  }
  return element_size;
}

}  // namespace qkspec::checkpoint
