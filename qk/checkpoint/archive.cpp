#include "qk/checkpoint/archive.hpp"

#include "qk/checkpoint/json.hpp"
#include "qk/checkpoint/safetensors.hpp"
#include "qk/hub/hub.hpp"

namespace qkspec::checkpoint {

constexpr std::size_t kMaxIndexBytes = std::size_t{20} << 20;

Archive::Archive(const Source& source) {
  for (const std::string name : {"model.safetensors", "pytorch_model.bin"}) {
    if (const auto file = source.locate(name)) {
      tensors = open(name, *file);
      return;
    }
    if (const auto index = source.locate(name + ".index.json")) {
      open_shards(source, *index);
      return;
    }
  }
  fail(
      "{}: has no model.safetensors or pytorch_model.bin, whole or in shards; save the model with "
      "save_pretrained",
      source.name);
}

// The format goes by `name`, since a downloaded file may be called by its digest.
Tensors Archive::open(const std::string& name, const Path& path) {
  const std::string_view bytes = maps_.emplace_back(std::make_unique<MappedFile>(path))->bytes();
  if (bytes.starts_with("version https://git-lfs")) {
    fail("{}: is a Git LFS pointer, not the weights; run git lfs pull in that folder",
         path.string());
  }
  return name.ends_with(".safetensors") ? parse_safetensors(bytes, path.string())
                                        : parse_torch(bytes, path.string(), inflated_);
}

// A shard may hold a stale copy of a tensor, so each is taken only from where the index says.
void Archive::open_shards(const Source& source, const Path& index) {
  const Json json = parse_object(read_file(index, kMaxIndexBytes), index.string());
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
      const auto path = source.locate(shard);
      if (!path)
        fail("{}: names the shard {}, which is missing; download it", index.string(), shard);
      shards[shard] = open(shard, *path);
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
