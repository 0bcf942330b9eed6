#include "tests/support/torch_writer.hpp"

#include <cstdint>

namespace qkspec::test {
namespace {

std::string little_endian(std::size_t value, std::size_t size) {
  return bytes_of<std::uint64_t>({value}).substr(0, size);
}
std::string pickled(std::size_t number) { return 'J' + little_endian(number, 4); }
std::string pickled(const std::string& text) { return 'X' + little_endian(text.size(), 4) + text; }

// Each storage has its tensor's name.
std::string pickled_weights(const Arrays& arrays, const std::string& key) {
  std::string items;
  for (const auto& [name, array] : arrays) {
    std::string shape;
    std::string strides;
    std::size_t stride = array.values.size();
    for (const std::size_t length : array.shape) {
      shape += pickled(length);
      strides += pickled(stride /= length);
    }
    items += pickled(name) + "ctorch._utils\n_rebuild_tensor_v2\n((" + pickled("storage") +
             "ctorch\nFloatStorage\n" + pickled(name) + pickled("cpu") +
             pickled(array.values.size()) + "tQ" + pickled(std::size_t{0});
    items.append("(").append(shape).append("t(").append(strides).append("t\x89}tR");
  }
  const std::string weights = "}(" + items + 'u';
  return "\x80\x02" + (key.empty() ? weights : '}' + pickled(key) + weights + 's') + '.';
}

// Stored, and without checksums.
std::string zipped(const std::map<std::string, std::string>& entries) {
  std::string file;
  std::string directory;
  for (const auto& [name, content] : entries) {
    const std::string sizes = little_endian(content.size(), 4) + little_endian(content.size(), 4) +
                              little_endian(name.size(), 4);
    directory.append("PK\1\2").append(16, '\0').append(sizes).append(10, '\0');
    directory.append(little_endian(file.size(), 4)).append(name);
    file.append("PK\3\4").append(14, '\0').append(sizes).append(name).append(content);
  }
  return file + directory + "PK\5\6" + little_endian(0, 4) + little_endian(entries.size(), 2) +
         little_endian(entries.size(), 2) + little_endian(directory.size(), 4) +
         little_endian(file.size(), 4) + little_endian(0, 2);
}

}  // namespace

std::string to_torch(const Arrays& arrays, TorchFormat format, const std::string& key) {
  if (format == TorchFormat::Zip) {
    std::map<std::string, std::string> entries{{"top/data.pkl", pickled_weights(arrays, key)}};
    for (const auto& [name, array] : arrays) entries["top/data/" + name] = bytes_of(array.values);
    return zipped(entries);
  }
  std::string keys;
  std::string storages;
  for (const auto& [name, array] : arrays) {
    keys += pickled(name);
    storages += little_endian(array.values.size(), 8) + bytes_of(array.values);
  }
  return "\x80\x02\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19." + pickled(1001) + ".}." +
         pickled_weights(arrays, key) + "](" + keys + "e." + storages;
}

}  // namespace qkspec::test
