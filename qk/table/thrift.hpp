// Thrift's compact protocol, as far as Parquet's metadata needs it. Every read is bounds-checked.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace qkspec {

/// A cursor over the bytes of the file `source`, which its errors name.
class ByteReader {
 public:
  ByteReader(std::string_view bytes, const std::string& source) : rest_(bytes), source_(&source) {}

  [[nodiscard]] std::size_t left() const { return rest_.size(); }
  [[nodiscard]] const std::string& source() const { return *source_; }
  std::string_view take(std::uint64_t count);
  /// An unsigned little-endian integer of up to 8 bytes.
  std::uint64_t fixed(std::size_t size);
  std::uint64_t varint();
  [[noreturn]] void damaged(std::string_view what) const;

 private:
  std::string_view rest_;
  const std::string* source_;
};

/// An integer or boolean, a byte string, a list, or a struct whose children have field ids.
struct ThriftValue {
  std::int64_t id = 0;
  std::int64_t integer = 0;
  std::string_view bytes;
  std::vector<ThriftValue> children;

  [[nodiscard]] bool has(int field) const;
  /// An absent field reads as zero and empty.
  const ThriftValue& operator[](int field) const;
};

ThriftValue read_thrift_struct(ByteReader& reader);

}  // namespace qkspec
