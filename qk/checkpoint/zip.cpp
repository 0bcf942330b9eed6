#include "qk/checkpoint/zip.hpp"

#include <zlib.h>

#include <algorithm>
#include <climits>

#include "qk/checkpoint/cursor.hpp"

namespace qkspec::checkpoint {
namespace {

using std::uint64_t;

constexpr uint64_t kSeeZip64 = 0xFFFFFFFF;
constexpr uint64_t kStored = 0;
constexpr uint64_t kDeflated = 8;
constexpr uint64_t kBestDeflateRatio = 1032;
// Weights hardly compress, but the attention masks that some families save do.
constexpr uint64_t kMaxInflation = 16;
constexpr uint64_t kFreeInflation = uint64_t{1} << 29;

struct Entry {
  std::string name;
  uint64_t method = 0;
  uint64_t size = 0;
  uint64_t packed_size = 0;
  uint64_t offset = 0;
};

Cursor after_signature(Cursor cursor, std::string_view signature) {
  if (cursor.take(4) != signature) cursor.damaged("has a damaged ZIP directory");
  return cursor;
}

// The number of entries, and where they are listed.
std::pair<uint64_t, Cursor> find_directory(const Cursor& file) {
  constexpr std::size_t kEndSize = 22;
  constexpr std::size_t kLongestEnd = kEndSize + 0xFFFF;  // with its comment
  constexpr std::size_t kLocatorSize = 20;
  const std::string_view bytes = file.rest();
  const std::size_t tail = bytes.size() - std::min(bytes.size(), kLongestEnd);
  const std::size_t found = bytes.substr(tail).rfind("PK\5\6");
  if (found == std::string_view::npos || bytes.size() - tail - found < kEndSize)
    file.damaged("is cut off before its ZIP directory");
  const std::size_t end = tail + found;
  if (end < kLocatorSize || !bytes.substr(end - kLocatorSize).starts_with("PK\6\7"))
    return {file.at(end + 10).number(2), file.at(file.at(end + 16).number(4))};
  const Cursor record = after_signature(file.at(file.at(end - 12).number(8)), "PK\6\6");
  return {record.at(28).number(8), file.at(record.at(44).number(8))};
}

Entry read_entry(Cursor& directory) {
  directory = after_signature(directory, "PK\1\2");
  const Cursor fixed(directory.take(42), directory.source());
  Entry entry{std::string(directory.take(fixed.at(24).number(2))), fixed.at(6).number(2),
              fixed.at(20).number(4), fixed.at(16).number(4), fixed.at(38).number(4)};
  Cursor extras(directory.take(fixed.at(26).number(2)), directory.source());
  directory.take(fixed.at(28).number(2));
  while (extras.rest().size() >= 4) {
    const bool zip64 = extras.number(2) == 1;
    Cursor extra(extras.take(extras.number(2)), directory.source());
    for (uint64_t* field : {&entry.size, &entry.packed_size, &entry.offset}) {
      if (zip64 && *field == kSeeZip64) *field = extra.number(8);
    }
  }
  return entry;
}

bool inflate_whole(std::string_view packed, std::string& out) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) return false;
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  int status = Z_OK;
  while (status == Z_OK) {
    stream.avail_in =
        static_cast<uInt>(std::min<uint64_t>(packed.size() - stream.total_in, INT_MAX));
    stream.avail_out =
        static_cast<uInt>(std::min<uint64_t>(out.size() - stream.total_out, INT_MAX));
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  return status == Z_STREAM_END && stream.total_out == out.size();
}

}  // namespace

std::map<std::string, std::string_view> parse_zip(std::string_view bytes, const std::string& source,
                                                  Inflated& inflated) {
  const Cursor file(bytes, source);
  auto [count, directory] = find_directory(file);
  std::map<std::string, std::string_view> entries;
  uint64_t room = bytes.size() * kMaxInflation + kFreeInflation;
  for (; count > 0; --count) {
    const Entry entry = read_entry(directory);
    Cursor local = after_signature(file.at(entry.offset), "PK\3\4");
    local = local.at(26 + local.at(22).number(2) + local.at(24).number(2));
    const std::string_view packed = local.take(entry.packed_size);
    if (entry.method == kStored) {
      entries[entry.name] = packed;
      continue;
    }
    if (entry.method != kDeflated) {
      fail("{}: is compressed by ZIP method {}, which is not supported; save it with torch.save",
           source, entry.method);
    }
    if (entry.size > room) {
      fail("{}: inflates past the limit of {} times its size; save it with torch.save", source,
           kMaxInflation);
    }
    if (entry.size > packed.size() * kBestDeflateRatio ||
        !inflate_whole(packed, inflated.emplace_back(entry.size, '\0'))) {
      file.damaged(fmt::format("its entry '{}' does not inflate", entry.name));
    }
    room -= entry.size;
    entries[entry.name] = inflated.back();
  }
  return entries;
}

}  // namespace qkspec::checkpoint
