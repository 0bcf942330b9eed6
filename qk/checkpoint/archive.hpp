// A checkpoint's weight files, mapped: one file or an index of shards.
#pragma once

#include <functional>
#include <memory>

#include "qk/checkpoint/tensor.hpp"
#include "qk/support/files.hpp"

namespace qkspec::checkpoint {

/// Where a checkpoint's file of this name is on disk, if it has one.
using Locator = std::function<std::optional<Path>(const std::string&)>;

class Archive {
 public:
  Archive(const std::string& model, const Locator& locate);

  Tensors tensors;
  std::vector<Path> files;

 private:
  Tensors open(const Path& path);
  void open_shards(const Path& index, const Locator& locate);

  std::vector<std::unique_ptr<MappedFile>> maps_;
};

}  // namespace qkspec::checkpoint
