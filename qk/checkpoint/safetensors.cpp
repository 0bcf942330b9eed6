#include "qk/checkpoint/safetensors.hpp"

#include <algorithm>
#include <cstring>

#include "qk/checkpoint/json.hpp"

namespace qkspec::checkpoint {
namespace {

constexpr std::uint64_t kMaxJsonBytes = 20'000'000;

std::optional<std::vector<std::size_t>> naturals(const Json& entry, const char* key) {
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array() ||
      !std::all_of(list->begin(), list->end(),
                   [](const Json& n) { return n.is_number_unsigned(); })) {
    return std::nullopt;
  }
  return list->get<std::vector<std::size_t>>();
}

}  // namespace

Tensors parse_safetensors(std::string_view bytes, const std::string& source) {
  const auto damaged = [&](const std::string& cause) {
    fail("{}: {}; download or copy it again", source, cause);
  };
  std::uint64_t header_size = 0;
  if (bytes.size() < 10) damaged("is cut off before its header");
  if (bytes[8] != '{') damaged("is not a safetensors file");
  std::memcpy(&header_size, bytes.data(), 8);
  if (header_size > kMaxJsonBytes)
    damaged(fmt::format("has a header past the limit of {} bytes", kMaxJsonBytes));
  if (header_size > bytes.size() - 8) damaged("is cut off inside its header");
  const Json header = parse_object(bytes.substr(8, header_size), source);
  const std::string_view data = bytes.substr(8 + header_size);

  Tensors tensors;
  std::vector<std::pair<std::size_t, std::size_t>> ranges;
  for (const auto& [name, entry] : header.get_ref<const Json::object_t&>()) {
    if (name == "__metadata__") continue;
    const auto shape = naturals(entry, "shape");
    const auto offsets = naturals(entry, "data_offsets");
    if (!shape || !offsets || offsets->size() != 2 || offsets->front() > offsets->back() ||
        !entry.contains("dtype") || !entry["dtype"].is_string()) {
      damaged(fmt::format("tensor '{}' has no valid dtype, shape or offsets", name));
    }
    const auto [begin, end] = ranges.emplace_back(offsets->front(), offsets->back());
    if (end > data.size())
      damaged(fmt::format("is cut off: tensor '{}' ends {} bytes past the end", name,
                          end - data.size()));
    Tensor tensor{source, entry["dtype"], *shape, dense_strides(*shape), data.data() + begin};
    const auto type = tensor.type();
    if (type && extent(*shape, size_of(*type)) != end - begin) {
      damaged(fmt::format("tensor '{}' spans {} bytes, which does not fit its shape and type {}",
                          name, end - begin, tensor.type_name));
    }
    tensors.emplace(name, std::move(tensor));
  }
  std::sort(ranges.begin(), ranges.end());
  std::size_t reached = 0;
  for (const auto& [begin, end] : ranges) {
    if (begin != reached) damaged("its tensors overlap or leave a gap");
    reached = end;
  }
  if (reached != data.size()) damaged("has bytes after its last tensor");
  return tensors;
}

}  // namespace qkspec::checkpoint
