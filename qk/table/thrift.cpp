#include "qk/table/thrift.hpp"

#include <algorithm>

#include "qk/support/error.hpp"

namespace qkspec {
namespace {

enum Type : std::uint64_t {
  kStop,
  kTrue,
  kFalse,
  kByte,
  kI16,
  kI32,
  kI64,
  kF64,
  kBinary,
  kList,
  kSet,
  kMap,
  kStruct,
};
constexpr int kMaxDepth = 16;
constexpr std::size_t kMaxValues = 2'000'000;

class Parser {
 public:
  explicit Parser(ByteReader& reader) : reader_(reader) {}

  ThriftValue value(std::uint64_t type, int depth) {
    if (depth > kMaxDepth || ++values_ > kMaxValues)
      reader_.damaged("its metadata is too large or too deep");
    ThriftValue result;
    if (type == kTrue || type == kFalse) {
      result.integer = type == kTrue ? 1 : 0;
    } else if (type == kByte || type == kF64) {
      result.integer = static_cast<std::int64_t>(reader_.fixed(type == kByte ? 1 : 8));
    } else if (type == kI16 || type == kI32 || type == kI64) {
      result.integer = zigzag();
    } else if (type == kBinary) {
      result.bytes = reader_.take(reader_.varint());
    } else if (type == kList || type == kSet) {
      read_list(result, depth);
    } else if (type == kStruct) {
      read_fields(result, depth);
    } else {
      reader_.damaged("its metadata has an unknown type");
    }
    return result;
  }

 private:
  std::int64_t zigzag() {
    const std::uint64_t coded = reader_.varint();
    return static_cast<std::int64_t>((coded >> 1) ^ (0 - (coded & 1)));
  }

  void read_list(ThriftValue& list, int depth) {
    const std::uint64_t header = reader_.fixed(1);
    const std::uint64_t count = header >> 4 == 15 ? reader_.varint() : header >> 4;
    const std::uint64_t type = header & 15;  // a boolean takes a byte of its own only in a list
    for (std::uint64_t i = 0; i < count; ++i) {
      list.children.push_back(value(type == kTrue || type == kFalse ? kByte : type, depth + 1));
    }
  }

  void read_fields(ThriftValue& record, int depth) {
    std::int64_t id = 0;
    for (std::uint64_t header = reader_.fixed(1); header != kStop; header = reader_.fixed(1)) {
      id = header >> 4 == 0 ? zigzag() % 65536 : id + static_cast<std::int64_t>(header >> 4);
      record.children.push_back(value(header & 15, depth + 1));
      record.children.back().id = id;
    }
  }

  ByteReader& reader_;
  std::size_t values_ = 0;
};

}  // namespace

std::string_view ByteReader::take(std::uint64_t count) {
  if (count > rest_.size()) damaged("a part runs past its end");
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

std::uint64_t ByteReader::fixed(std::size_t size) {
  const std::string_view bytes = take(size);
  std::uint64_t value = 0;
  for (std::size_t i = size; i-- > 0;) value = value << 8 | static_cast<unsigned char>(bytes[i]);
  return value;
}

std::uint64_t ByteReader::varint() {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const std::uint64_t byte = fixed(1);
    value |= (byte & 127) << shift;
    if (byte < 128) return value;
  }
  damaged("an integer is too long");
}

void ByteReader::damaged(std::string_view what) const {
  fail("{}: is cut off or damaged ({}); copy or download it again", *source_, what);
}

bool ThriftValue::has(int field) const { return (*this)[field].id == field; }

const ThriftValue& ThriftValue::operator[](int field) const {
  static const ThriftValue absent;
  const auto found = std::find_if(children.begin(), children.end(),
                                  [&](const ThriftValue& child) { return child.id == field; });
  return found == children.end() ? absent : *found;
}

ThriftValue read_thrift_struct(ByteReader& reader) { return Parser(reader).value(kStruct, 0); }

}  // namespace qkspec
