#include "tests/support/parquet_writer.hpp"

#include <cstdint>

namespace qkspec::test {
namespace {

using std::string;

string varint(std::size_t value) {
  string out;
  for (; value >= 128; value >>= 7) out += static_cast<char>(value | 128);
  return out + static_cast<char>(value);
}

template <class T>
string raw(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Thrift fields in the long form: the type, then the id.
string field(char type, std::size_t id) { return type + varint(2 * id); }
string integer(std::size_t id, std::size_t value) { return field(6, id) + varint(2 * value); }
string record(std::size_t id, const string& fields) { return field(12, id) + fields + '\0'; }
string records(std::size_t id, const std::vector<string>& items) {
  string out = field(9, id) + '\xFC' + varint(items.size());
  for (const string& fields : items) out += fields + '\0';
  return out;
}

}  // namespace

string to_parquet(const Table& table) {
  string file = "PAR1";
  std::vector<string> schema{integer(5, table.columns().size())};
  std::vector<string> chunks;
  for (const Column& column : table.columns()) {
    const bool text = !column.not_numeric.empty();
    string page;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      page += text ? raw(static_cast<std::uint32_t>(column.texts[row].size())) + column.text(row)
                   : raw(column.numbers[row]);
    }
    schema.push_back(integer(1, text ? 6 : 5) + field(8, 4) + varint(column.name.size()) +
                     column.name);
    chunks.push_back(record(3, integer(9, file.size())));
    file += integer(3, page.size()) + record(5, integer(1, table.rows())) + '\0' + page;
  }
  const string footer = records(2, schema) + integer(3, table.rows()) +
                        records(4, {records(1, chunks) + integer(3, table.rows())}) + '\0';
  return file + footer + raw(static_cast<std::uint32_t>(footer.size())) + "PAR1";
}

}  // namespace qkspec::test
