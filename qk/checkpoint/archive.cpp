#include "qk/checkpoint/archive.hpp"

#include "qk/checkpoint/safetensors.hpp"

namespace qkspec::checkpoint {

namespace {

// torch.compile and PEFT wrap modules at any depth, and TensorFlow had its own names for a norm.
std::string plain_name(std::string name) {
  for (const auto& [stored, plain] : {std::pair<std::string_view, const char*>{"_orig_mod.", ""},
                                      {".base_layer.", "."},
                                      {"LayerNorm.gamma", "LayerNorm.weight"},
                                      {"LayerNorm.beta", "LayerNorm.bias"}}) {
    for (std::size_t at = 0; (at = name.find(stored, at)) != std::string::npos;)
      name.replace(at, stored.size(), plain);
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
  if (!tensors.emplace(plain_name(name), tensor).second)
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
