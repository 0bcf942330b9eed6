// A checkpoint's weight files, mapped: one file or an index of shards.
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
  Tensors open(const std::string& name, const Path& path);

  std::vector<std::unique_ptr<MappedFile>> maps_;
  Inflated inflated_;
};

}  // namespace qkspec::checkpoint
