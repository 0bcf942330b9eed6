// Where a checkpoint's files are, and what its config says, before any weights are fetched.
#pragma once

#include <memory>

#include "qk/checkpoint/architecture.hpp"
#include "qk/support/files.hpp"

namespace qkspec::hub {
class Repository;
}

namespace qkspec::checkpoint {

class Source {
 public:
  /// `model` is a folder, or else a hub name. An empty revision is "main"; a folder's
  /// revisions are its subfolders. Weights downloaded `in_passing` stay only until release().
  Source(const std::string& model, const std::string& wanted_revision, bool in_passing = false);

  std::string name;  // the full hub name, or the folder's name
  std::string revision;
  /// The hub's commit; for a folder, a digest of its config and its weight files' sizes and times.
  std::string version;
  Path folder;
  Architecture architecture;

  /// The file of this name on disk, if the checkpoint has one.
  [[nodiscard]] std::optional<Path> locate(const std::string& file) const;
  void release() const;

 private:
  std::shared_ptr<hub::Repository> repository_;
};

}  // namespace qkspec::checkpoint
