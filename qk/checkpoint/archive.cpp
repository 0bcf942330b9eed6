#include "qk/checkpoint/archive.hpp"

#include "qk/checkpoint/json.hpp"
#include "qk/checkpoint/safetensors.hpp"
#include "qk/hub/hub.hpp"

namespace qkspec::checkpoint {

Archive::Archive(const std::string& model, const Locator& locate) {
  if (const auto file = locate("model.safetensors")) {
    tensors = open(*file);
  } else if (const auto index = locate("model.safetensors.index.json")) {
    open_shards(*index, locate);
  } else {
    fail("{}: has no model.safetensors, whole or in shards; save the model with save_pretrained",
         model);
  }
}

Tensors Archive::open(const Path& path) {
  files.push_back(path);
  const std::string_view bytes = maps_.emplace_back(std::make_unique<MappedFile>(path))->bytes();
  if (bytes.starts_with("version https://git-lfs")) {
    fail("{}: is a Git LFS pointer, not the weights; run git lfs pull in that folder",
         path.string());
  }
  return parse_safetensors(bytes, path.string());
}

// A shard may hold a stale copy of a tensor, so each is taken only from where the index says.
void Archive::open_shards(const Path& index, const Locator& locate) {
  const Json json = parse_object(read_file(index), index.string());
  const auto map = json.find("weight_map");
  if (map == json.end() || !map->is_object())
    fail("{}: has no weight_map; download it again", index.string());
  std::map<std::string, Tensors> shards;
  for (const auto& [name, value] : map->get_ref<const Json::object_t&>()) {
    const std::string shard = value.is_string() ? value.get<std::string>() : "";
    if (!hub::is_contained(shard)) {
      fail("{}: the shard '{}' is not a file inside the model's folder; mend the index",
           index.string(), shard);
    }
    if (!shards.contains(shard)) {
      const auto path = locate(shard);
      if (!path)
        fail("{}: names the shard {}, which is missing; download it", index.string(), shard);
      shards[shard] = open(*path);
    }
    const auto found = shards[shard].find(name);
    if (found == shards[shard].end()) {
      fail("{}: puts tensor '{}' in {}, which lacks it; download both again", index.string(), name,
           shard);
    }
    tensors.insert(*found);
  }
}

}  // namespace qkspec::checkpoint
