// Reads a binary file's fields in turn, and never past its end.
#pragma once

#include <cstdint>
#include <cstring>

#include "qk/support/error.hpp"

namespace qkspec::checkpoint {

class Cursor {
 public:
  Cursor(std::string_view bytes, const std::string& source) : rest_(bytes), source_(&source) {}

  [[noreturn]] void damaged(const std::string& cause) const {
    fail("{}: {}; download or copy it again", *source_, cause);
  }
  [[nodiscard]] const std::string& source() const { return *source_; }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) damaged("is cut off");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  /// Unsigned and little-endian, of at most 8 bytes.
  std::uint64_t number(std::size_t size) {
    std::uint64_t value = 0;
    std::memcpy(&value, take(size).data(), size);
    return value;
  }
  /// A second cursor, `offset` bytes further on.
  [[nodiscard]] Cursor at(std::uint64_t offset) const {
    Cursor other = *this;
    other.take(offset);
    return other;
  }

 private:
  std::string_view rest_;
  const std::string* source_;
};

}  // namespace qkspec::checkpoint
