// A checkpoint's tensors: mapped from one file or from shards, or borrowed from memory.
#pragma once

#include "qk/checkpoint/source.hpp"
#include "qk/checkpoint/torch.hpp"

namespace qkspec::checkpoint {

class Archive {
 public:
  explicit Archive(const Source& source);

  /// Under the names that transformers would give them, but for any prefix.
  Tensors tensors;

 private:
  void add(const std::string& name, const Tensor& tensor);
  Tensors open(const std::string& name, const Path& path);

  std::vector<std::unique_ptr<MappedFile>> maps_;
  Inflated inflated_;
};

}  // namespace qkspec::checkpoint
