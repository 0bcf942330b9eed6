#include "qk/checkpoint/archive.hpp"

#include "qk/checkpoint/harmless.hpp"
#include "qk/checkpoint/safetensors.hpp"

namespace qkspec::checkpoint {

namespace {

// What torch.compile, activation checkpointing, FSDP, DDP, Lightning and PEFT put around a module.
constexpr std::string_view kWrappers = "_orig_mod _*module module base_layer";

// TensorFlow had its own names for a norm's gain and bias.
std::string plain_name(const std::string& stored) {
  std::string name;
  for (std::size_t first = 0, dot = 0; first <= stored.size(); first = dot + 1) {
    dot = std::min(stored.find('.', first), stored.size());
    std::string part = stored.substr(first, dot - first);
    if (name.ends_with("LayerNorm."))
      part = part == "gamma" ? "weight" : part == "beta" ? "bias" : part;
    if (dot == stored.size()) return name + part;
    if (!matches_any(part, kWrappers)) name += part + '.';
  }
  return name;
}

}  // namespace

// A shard may hold a stale copy of a tensor, so each is taken only from where the index says.
Archive::Archive(const Source& source) {
  if (source.borrowed() != nullptr) {
    for (const auto& [name, tensor] : *source.borrowed()) add(name, tensor);
    return;
  }
  const WeightFiles weights = source.weight_files();
  std::map<std::string, Tensors> files;
  for (const auto& [name, path] : weights.files) files[name] = open(name, path);
  for (const auto& [name, shard] : weights.shard_of) {
    if (!files[shard].contains(name))
      fail("{}: puts tensor '{}' in {}, which lacks it; download both again",
           weights.index.string(), name, shard);
  }
  for (const auto& [file, stored] : files) {
    for (const auto& [name, tensor] : stored) {
      if (!weights.shard_of.contains(name) || weights.shard_of.at(name) == file) add(name, tensor);
    }
  }
}

void Archive::add(const std::string& name, const Tensor& tensor) {
  // A wrapper may list a tensor under its own name too.
  const auto [kept, is_new] = tensors.emplace(plain_name(name), tensor);
  if (!is_new && kept->second.data != tensor.data)
    fail("{}: holds the tensor '{}' twice; save the model again with save_pretrained", tensor.file,
         plain_name(name));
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

}  // namespace qkspec::checkpoint
