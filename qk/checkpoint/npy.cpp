#include "qk/checkpoint/npy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "qk/checkpoint/tensor.hpp"
#include "qk/support/error.hpp"

namespace qkspec::checkpoint {

using std::size_t;

struct NpyElement {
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

struct NpyHeader {
  NpyElement element;
  bool fortran;
  size_t order;
  size_t total;  // of numbers
  size_t size;   // in bytes
};

namespace {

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

NpyElement read_element(std::string_view text, const std::string& source) {
  const std::string_view code = text.substr(0, text.find_first_of("'\""));
  for (const std::string_view known :
       {"f8", "f4", "f2", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1"}) {
    if (code.size() == 3 && code.ends_with(known))
      return {code[0] == '>', code[1], static_cast<size_t>(code[2] - '0')};
  }
  fail("{}: has the dtype '{:.20}', which is not a real number type; save the matrices as float64",
       source, code);
}

// Where the header's text starts, and its length, from the file's first 12 bytes.
std::pair<size_t, size_t> header_extent(std::string_view bytes) {
  const size_t length_size = bytes[6] == 1 ? 2 : 4;
  size_t length = 0;
  std::memcpy(&length, &bytes[8], length_size);
  return {8 + length_size, length};
}

NpyHeader read_header(std::string_view bytes, const std::string& source) {
  if (!bytes.starts_with("\x93NUMPY") || bytes.size() < 12) {
    fail("{}: is not a .npy file; write one array with numpy.save", source);
  }
  const auto [offset, header_size] = header_extent(bytes);
  if (header_size > kMaxHeaderBytes)
    fail("{}: has a header past the limit of {} bytes; write it again with numpy.save", source,
         kMaxHeaderBytes);
  const std::string_view header = bytes.substr(offset, header_size);
  if (header.size() < header_size) fail("{}: is cut off inside its header; copy it again", source);

  const NpyElement element = read_element(after(header, "descr"), source);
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
        "{}: is past the limit of order {} or of {} numbers; "
        "use smaller matrices, or split the batch",
        source, kMaxOrder, kMaxValues);
  }
  return {element, after(header, "fortran_order").starts_with("True"), order, total,
          offset + header_size};
}

void require_size(const NpyHeader& header, size_t bytes, const std::string& source) {
  if (bytes != header.total * header.element.size) {
    fail(
        "{}: has {} bytes of data where its shape needs {}; "
        "it is cut off or damaged, so save it again",
        source, bytes, header.total * header.element.size);
  }
}

// The numbers from `first` on, in C order. Only in Fortran order need `data` hold the others.
template <class T>
void convert(const NpyHeader& header, const char* data, size_t first, std::span<T> values) {
  const size_t order = header.order;
  const size_t count = header.total / order / order;
  for (size_t i = 0, at = first; i < values.size(); ++i, ++at) {
    const size_t stored =
        header.fortran ? (at % order * order + at / order % order) * count + at / order / order : i;
    values[i] = static_cast<T>(header.element.read(data + stored * header.element.size));
  }
}

}  // namespace

MatrixBatch read_npy(const Path& path) {
  NpyReader reader(path);
  MatrixBatch batch{reader.order, std::vector<double>(reader.count * reader.order * reader.order)};
  reader.read(std::span(batch.values));
  return batch;
}

struct NpyReader::State {
  InputStream stream;
  NpyHeader header{};
  std::string bytes{};
  size_t taken = 0;  // of the data's bytes
  size_t given = 0;  // of its numbers

  void take(char* to, size_t size, const std::string& source) {
    const size_t got = stream.read(to, size);
    taken += got;
    char extra = 0;
    if (taken == header.total * header.element.size) taken += stream.read(&extra, 1);
    if (got < size || taken > header.total * header.element.size)
      require_size(header, taken, source);
  }
};

NpyReader::NpyReader(const Path& path)
    : source(path == "-" ? "standard input" : path.string()), state_(new State{InputStream(path)}) {
  std::string start(12, '\0');
  start.resize(state_->stream.read(start.data(), start.size()));
  if (start.size() == 12) {
    const auto [offset, length] = header_extent(start);
    start.resize(std::clamp<size_t>(offset + length, 12, 12 + kMaxHeaderBytes));
    start.resize(12 + state_->stream.read(&start[12], start.size() - 12));
  }
  const NpyHeader& header = state_->header = read_header(start, source);
  order = header.order;
  count = header.total / order / order;
  if (path != "-" && std::filesystem::is_regular_file(path))
    require_size(header, std::filesystem::file_size(path) - header.size, source);
  if (!header.fortran) return;
  state_->bytes.resize(header.total * header.element.size);
  state_->take(state_->bytes.data(), state_->bytes.size(), source);
}

NpyReader::~NpyReader() = default;

template <class T>
void NpyReader::read(std::span<T> values) {
  const auto [big_endian, kind, size] = state_->header.element;
  if (!state_->header.fortran) {
    if (!big_endian && kind == 'f' && size == sizeof(T))
      return state_->take(reinterpret_cast<char*>(values.data()), values.size_bytes(), source);
    state_->bytes.resize(values.size() * size);
    state_->take(state_->bytes.data(), state_->bytes.size(), source);
  }
  convert(state_->header, state_->bytes.data(), state_->given, values);
  state_->given += values.size();
}

template void NpyReader::read(std::span<double>);
template void NpyReader::read(std::span<float>);

std::string npy_header(std::string_view type, size_t rows, size_t columns) {
  // Version 1.0, with 118 bytes of text: the data then starts at 128.
  return fmt::format("\x93NUMPY\x01{0}\x76{0}{1:<117}\n", '\0',
                     fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}, {}), }}",
                                 type, rows, columns));
}

}  // namespace qkspec::checkpoint
