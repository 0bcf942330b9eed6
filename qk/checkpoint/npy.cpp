#include "qk/checkpoint/npy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <fstream>

#include "qk/checkpoint/tensor.hpp"
#include "qk/support/error.hpp"

namespace qkspec::checkpoint {
namespace {

using std::size_t;

constexpr size_t kMaxHeaderBytes = 65'535;
constexpr size_t kMaxOrder = 4096;
constexpr size_t kMaxValues = size_t{1} << 29;

// What follows `key` in the header, a Python dictionary.
std::string_view after(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  const size_t value =
      colon == std::string::npos ? colon : header.find_first_not_of(" '\"", colon + 1);
  return value == std::string::npos ? "" : header.substr(value);
}

std::vector<size_t> read_shape(std::string_view text) {
  std::vector<size_t> shape;
  text = text.substr(0, text.find(')'));
  for (size_t at = 0; (at = text.find_first_of("0123456789", at)) != std::string::npos;) {
    size_t length = SIZE_MAX;
    at = static_cast<size_t>(std::from_chars(&text[at], text.data() + text.size(), length).ptr -
                             text.data());
    shape.push_back(length);
  }
  return shape;
}

struct Element {
  bool big_endian;
  char kind;
  size_t size;

  [[nodiscard]] double read(const char* from) const {
    std::array<char, 8> bytes{};
    std::copy_n(from, size, bytes.begin());
    if (big_endian) std::reverse(bytes.data(), bytes.data() + size);
    const auto bits = std::bit_cast<std::uint64_t>(bytes);
    if (kind == 'u') return static_cast<double>(bits);
    const size_t unused = 64 - 8 * size;
    if (kind == 'i')
      return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
    if (size == 8) return std::bit_cast<double>(bits);
    double value = 0;
    View{bytes.data(), size == 4 ? Type::F32 : Type::F16, 1, 1, 1, 1}.read(&value);
    return value;
  }
};

Element read_element(std::string_view text, const std::string& source) {
  const std::string_view code = text.substr(0, text.find_first_of("'\""));
  for (const std::string_view known :
       {"f8", "f4", "f2", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1"}) {
    if (code.size() == 3 && code.ends_with(known))
      return {code[0] == '>', code[1], static_cast<size_t>(code[2] - '0')};
  }
  fail("{}: has the dtype '{:.20}', which is not a real number type; save the matrices as float64",
       source, code);
}

struct Header {
  Element element;
  bool fortran;
  size_t order;
  size_t total;  // of numbers
  size_t size;   // in bytes
};

Header read_header(std::string_view bytes, const std::string& source) {
  if (!bytes.starts_with("\x93NUMPY") || bytes.size() < 12) {
    fail("{}: is not a .npy file; write one array with numpy.save", source);
  }
  const size_t length_size = bytes[6] == 1 ? 2 : 4;
  size_t header_size = 0;
  std::memcpy(&header_size, &bytes[8], length_size);
  if (header_size > kMaxHeaderBytes)
    fail("{}: has a header past the limit of {} bytes; write it again with numpy.save", source,
         kMaxHeaderBytes);
  const std::string_view header = bytes.substr(8 + length_size, header_size);
  if (header.size() < header_size) fail("{}: is cut off inside its header; copy it again", source);

  const Element element = read_element(after(header, "descr"), source);
  const std::vector<size_t> shape = read_shape(after(header, "shape"));
  if (shape.size() < 2 || shape.size() > 3 || shape.back() != shape[shape.size() - 2] ||
      shape.back() == 0) {
    fail("{}: has the shape ({}); save one n×n matrix or a batch b×n×n", source,
         fmt::join(shape, ", "));
  }
  const size_t order = shape.back();
  const size_t total = extent(shape, 1).value_or(SIZE_MAX);
  if (order > kMaxOrder || total > kMaxValues) {
    fail(
        "{}: is past the limit of order {} or of {} numbers; use smaller matrices, or split the "
        "batch",
        source, kMaxOrder, kMaxValues);
  }
  return {element, after(header, "fortran_order").starts_with("True"), order, total,
          8 + length_size + header_size};
}

}  // namespace

MatrixBatch parse_npy(std::string_view bytes, const std::string& source) {
  const auto [element, fortran, order, total, header_size] = read_header(bytes, source);
  const std::string_view data = bytes.substr(header_size);
  if (data.size() != total * element.size) {
    fail(
        "{}: has {} bytes of data where its shape needs {}; it is cut off or damaged, so save it "
        "again",
        source, data.size(), total * element.size);
  }
  MatrixBatch batch{order, std::vector<double>(total)};
  const size_t count = batch.count();
  for (size_t i = 0; i < total; ++i) {
    const size_t stored =
        fortran ? (i % order * order + i / order % order) * count + i / order / order : i;
    batch.values[i] = element.read(&data[stored * element.size]);
  }
  return batch;
}

MatrixBatch read_npy(const Path& path) {
  // The header first, since a file past the limits may be too large to map.
  if (std::filesystem::is_regular_file(path)) {
    std::string start(12 + kMaxHeaderBytes, '\0');
    const std::streamsize size =
        std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)).gcount();
    if (size == std::ssize(start)) read_header(start, path.string());
  }
  return parse_npy(MappedFile(path).bytes(), path.string());
}

}  // namespace qkspec::checkpoint
