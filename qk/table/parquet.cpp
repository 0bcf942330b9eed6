// Field numbers are those of parquet.thrift in the format's specification.
#include "qk/table/parquet.hpp"

#include <snappy.h>

#include <array>
#include <bit>

#include "qk/support/error.hpp"
#include "qk/table/cells.hpp"
#include "qk/table/thrift.hpp"

namespace qkspec {
namespace {

using std::size_t;
using std::uint64_t;

enum PhysicalType { kBoolean, kInt32, kInt64, kInt96, kFloat, kDouble, kByteArray };
enum Encoding { kPlain = 0, kPlainDictionary = 2, kRle = 3, kRleDictionary = 8 };
enum PageType { kDataPage = 0, kDictionaryPage = 2, kDataPageV2 = 3 };
enum Codec { kUncompressed, kSnappy };

constexpr size_t kMaxDecodedBytes = size_t{1} << 28;

template <size_t Count>
std::string name_in(const std::array<const char*, Count>& names, std::int64_t code) {
  return static_cast<uint64_t>(code) < Count ? names[static_cast<size_t>(code)]
                                             : std::to_string(code);
}

uint64_t natural(const ThriftValue& value) { return static_cast<uint64_t>(value.integer); }

// The hybrid of run lengths and bit packing that holds null masks and dictionary indices.
std::vector<uint64_t> read_runs(ByteReader reader, uint64_t width, size_t count) {
  if (width > 32) reader.damaged("a bit width is over 32");
  std::vector<uint64_t> values;
  while (values.size() < count) {
    const uint64_t header = reader.varint();
    const uint64_t length = std::min<uint64_t>(header >> 1, count);
    if (header % 2 == 0) {
      values.insert(values.end(), length, reader.fixed((width + 7) / 8));
      continue;
    }
    uint64_t bits = 0;
    uint64_t held = 0;
    for (uint64_t i = 0; i < 8 * length && values.size() < count;
         ++i, bits >>= width, held -= width) {
      for (; held < width; held += 8) bits |= reader.fixed(1) << held;
      values.push_back(bits & ((uint64_t{1} << width) - 1));
    }
  }
  values.resize(count);
  return values;
}

class ColumnReader {
 public:
  ColumnReader(const ThriftValue& element, const std::string& source, size_t& decoded_bytes)
      : source_(source),
        decoded_bytes_(decoded_bytes),
        type_(element[1].integer),
        optional_(element[3].integer == 1) {
    constexpr int kDecimal = 5;
    constexpr int kUint32 = 13;
    constexpr int kUint64 = 14;
    unsigned_ = element[6].integer == kUint32 || element[6].integer == kUint64;
    column.name = element[4].bytes;
    if (type_ == kByteArray) column.not_numeric = "it holds text";
    if (element[5].integer > 0 || element[3].integer > 1) refuse("nested values");
    if (element[6].integer == kDecimal || element[10].has(kDecimal)) refuse("the DECIMAL type");
    if (type_ == kInt96) refuse("the INT96 type");
    if (type_ < 0 || type_ > kByteArray) refuse("the FIXED_LEN_BYTE_ARRAY type");
  }

  void read_chunk(std::string_view file, const ThriftValue& metadata, uint64_t rows) {
    constexpr std::array kCodecs{"none",   "SNAPPY", "GZIP", "LZO",
                                 "BROTLI", "LZ4",    "ZSTD", "LZ4_RAW"};
    codec_ = metadata[4].integer;
    if (codec_ != kUncompressed && codec_ != kSnappy)
      refuse(name_in(kCodecs, codec_) + " compression");
    dictionary_.clear();
    ByteReader reader(file, source_);
    reader.take(natural(metadata[11].integer > 0 ? metadata[11] : metadata[9]));
    while (rows > 0) {
      const ThriftValue header = read_thrift_struct(reader);
      const ByteReader body(reader.take(natural(header[3])), source_);
      if (header[1].integer == kDictionaryPage) {
        dictionary_ = read_plain(expand(body), natural(header[7][1]));
      } else if (header[1].integer == kDataPage || header[1].integer == kDataPageV2) {
        const bool second = header[1].integer == kDataPageV2;
        const ThriftValue& page = header[second ? 8 : 5];
        if (natural(page[1]) > rows) reader.damaged("a page has too many values");
        rows -= natural(page[1]);
        read_data_page(body, page, second);
      }
    }
  }

  Column column;

 private:
  [[noreturn]] void refuse(const std::string& feature) const {
    fail(
        "{}: column '{}' uses {}, which is not supported; "
        "save it as flat Parquet with pyarrow's defaults",
        source_, column.name, feature);
  }

  void spend(size_t bytes) {
    decoded_bytes_ += bytes;
    if (decoded_bytes_ > kMaxDecodedBytes) {
      fail("{}: expands past the limit of {} MiB; check that it is the right file", source_,
           kMaxDecodedBytes >> 20);
    }
  }

  ByteReader expand(ByteReader body) {
    if (codec_ == kUncompressed) return body;
    const std::string_view packed = body.take(body.left());
    size_t size = 0;
    if (snappy::GetUncompressedLength(packed.data(), packed.size(), &size)) spend(size);
    if (!snappy::Uncompress(packed.data(), packed.size(), &page_))
      body.damaged("a page does not decompress");
    return {page_, source_};
  }

  std::vector<Cell> read_plain(ByteReader reader, uint64_t count) const {
    if (count > kMaxCells) reader.damaged("a page has too many values");
    std::vector<Cell> cells;
    uint64_t bits = 0;
    for (uint64_t i = 0; i < count; ++i) {
      if (type_ == kBoolean) {
        bits = i % 8 == 0 ? reader.fixed(1) : bits >> 1;
        cells.emplace_back(static_cast<double>(bits & 1));
      } else if (unsigned_ && (type_ == kInt32 || type_ == kInt64)) {
        cells.emplace_back(static_cast<double>(reader.fixed(type_ == kInt32 ? 4 : 8)));
      } else if (type_ == kInt32) {
        cells.emplace_back(static_cast<double>(static_cast<std::int32_t>(reader.fixed(4))));
      } else if (type_ == kInt64) {
        cells.emplace_back(static_cast<double>(static_cast<std::int64_t>(reader.fixed(8))));
      } else if (type_ == kFloat) {
        cells.emplace_back(std::bit_cast<float>(static_cast<std::uint32_t>(reader.fixed(4))));
      } else if (type_ == kDouble) {
        cells.emplace_back(std::bit_cast<double>(reader.fixed(8)));
      } else {
        cells.emplace_back(std::string(reader.take(reader.fixed(4))));
      }
    }
    return cells;
  }

  // Version 1 compresses the null mask with the values; version 2 leaves it outside.
  void read_data_page(ByteReader body, const ThriftValue& page, bool second) {
    constexpr std::array kEncodings{"PLAIN",
                                    "1",
                                    "PLAIN_DICTIONARY",
                                    "RLE",
                                    "BIT_PACKED",
                                    "DELTA_BINARY_PACKED",
                                    "DELTA_LENGTH_BYTE_ARRAY",
                                    "DELTA_BYTE_ARRAY",
                                    "RLE_DICTIONARY",
                                    "BYTE_STREAM_SPLIT"};
    const size_t count = natural(page[1]);
    std::vector<uint64_t> present(count, 1);
    if (!second) body = expand(body);
    if (optional_) {
      if (!second && page[3].integer != kRle) refuse("a BIT_PACKED null mask");
      present =
          read_runs({body.take(second ? natural(page[5]) : body.fixed(4)), source_}, 1, count);
    }
    const size_t stored =
        count - static_cast<size_t>(std::count(present.begin(), present.end(), 0));
    if (second && stored > 0 && (!page.has(7) || page[7].integer != 0)) body = expand(body);

    const std::int64_t encoding = page[second ? 4 : 2].integer;
    const bool indexed = encoding == kPlainDictionary || encoding == kRleDictionary;
    if (!indexed && encoding != kPlain)
      refuse("the " + name_in(kEncodings, encoding) + " encoding");
    const uint64_t width = indexed && stored > 0 ? body.fixed(1) : 0;
    const std::vector<uint64_t> indices = read_runs(body, width, indexed ? stored : 0);
    const std::vector<Cell> plain = read_plain(body, indexed ? 0 : stored);
    size_t next = 0;
    for (const uint64_t is_present : present) {
      if (is_present == 0) {
        push(type_ == kByteArray ? Cell("") : Cell(kMissing));
      } else if (!indexed) {
        push(plain[next++]);
      } else {
        if (indices[next] >= dictionary_.size()) body.damaged("an index is past its dictionary");
        push(dictionary_[indices[next++]]);
      }
    }
  }

  void push(const Cell& cell) {
    if (type_ != kByteArray) return column.numbers.push_back(std::get<double>(cell));
    spend(sizeof(std::string) + std::get<std::string>(cell).size());
    if (is_missing(std::get<std::string>(cell))) column.literal_rows.push_back(column.texts.size());
    column.texts.push_back(std::get<std::string>(cell));
  }

  const std::string& source_;
  size_t& decoded_bytes_;
  std::int64_t type_;
  bool optional_;
  bool unsigned_ = false;
  std::int64_t codec_ = kUncompressed;
  std::vector<Cell> dictionary_;
  std::string page_;
};

}  // namespace

Table parse_parquet(std::string_view bytes, const std::string& source) {
  const ByteReader file(bytes, source);
  if (bytes.ends_with("PARE"))
    fail("{}: is encrypted Parquet, which is not supported; save it unencrypted", source);
  if (!bytes.starts_with("PAR1"))
    fail("{}: is not a Parquet file; copy or download it again", source);
  if (bytes.size() < 12 || !bytes.ends_with("PAR1")) file.damaged("its footer is missing");
  const uint64_t footer_size = ByteReader(bytes.substr(bytes.size() - 8), source).fixed(4);
  if (footer_size > bytes.size() - 12) file.damaged("its footer is longer than the file");
  ByteReader footer(bytes.substr(bytes.size() - 8 - footer_size, footer_size), source);
  const ThriftValue metadata = read_thrift_struct(footer);

  const std::vector<ThriftValue>& schema = metadata[2].children;  // the root, then the columns
  if (schema.size() < 2 || !metadata.has(3)) file.damaged("it has no columns, or no row count");
  const uint64_t rows = natural(metadata[3]);
  if (rows > kMaxCells / (schema.size() - 1)) {
    fail("{}: has more than the limit of {} cells; keep only the columns you need", source,
         kMaxCells);
  }
  size_t decoded_bytes = 0;
  Table table(source);
  for (size_t index = 0; index + 1 < schema.size(); ++index) {
    ColumnReader reader(schema[index + 1], source, decoded_bytes);
    for (const ThriftValue& group : metadata[4].children) {
      if (index >= group[1].children.size() || natural(group[3]) > rows - reader.column.size()) {
        file.damaged("a row group does not match the schema");
      }
      reader.read_chunk(bytes, group[1].children[index][3], natural(group[3]));
    }
    if (reader.column.size() != rows) file.damaged("rows are missing");
    table.add(std::move(reader.column));
  }
  return table;
}

}  // namespace qkspec
