// Where a checkpoint's weights are, and what its config says, before any weights are fetched.
#pragma once

#include <memory>

#include "qk/checkpoint/architecture.hpp"
#include "qk/checkpoint/tensor.hpp"
#include "qk/support/files.hpp"

namespace qkspec::hub {
class Repository;
}

namespace qkspec::checkpoint {

struct WeightFiles {
  std::map<std::string, Path> files;              // by their names in the checkpoint
  Path index{};                                   // empty unless they are shards
  std::map<std::string, std::string> shard_of{};  // each tensor
};

/// A model that another program holds. Its tensors are borrowed and never written to; they must
/// outlive every Source and Model made from them.
struct ModelInMemory {
  std::string name;
  std::string config;  // the text of its config.json
  Tensors tensors;     // under the names of its state_dict
  std::string revision = "main";
  /// The folder or hub name that it was loaded from, if any. Only its tokenizer is read from there.
  std::string origin{};
  /// Whether that program has held the model's own forward pass to scan::trace. Its tensors and
  /// settings then need not be just those of its family.
  bool verified = false;
};

class Source {
 public:
  /// `model` is a folder, or else a hub name. An empty revision is "main"; a folder's other
  /// revisions are its subfolders. Weights downloaded as `temporary` stay only until release().
  Source(const std::string& model, const std::string& wanted_revision, bool temporary = false);
  explicit Source(ModelInMemory model);

  std::string name;  // the full hub name, or the folder's name
  std::string revision;
  Path folder;
  std::vector<Architecture> stacks;
  std::string class_family;                 // that its config's `architectures` points to, if any
  std::vector<std::string> custom_classes;  // that its config's `auto_map` names
  bool trained_by_qkspec = false;
  bool verified = false;      // as in ModelInMemory
  Architecture architecture;  // the stack to measure; at first, the last

  /// Null unless the model is in memory, and so has no weight files.
  [[nodiscard]] const Tensors* borrowed() const { return borrowed_.get(); }
  /// Downloads them if need be.
  [[nodiscard]] WeightFiles weight_files() const;
  /// The hub's commit; otherwise a digest of the content of its config and its weights.
  [[nodiscard]] const std::string& version() const;
  /// The files on disk that no output may replace.
  [[nodiscard]] std::vector<Path> inputs() const;
  /// A sentence for any other weights in a folder, which are not read. Fails if they are an
  /// adapter's.
  [[nodiscard]] std::vector<std::string> unread_files() const;
  /// Call once the checkpoint has been measured: see hub::Repository::release.
  void release() const;

  /// The file of this name on disk, if the checkpoint has one.
  [[nodiscard]] std::optional<Path> locate(const std::string& file) const;
  /// The file, or nothing if the checkpoint lacks it or the hub does not say whether it has it.
  [[nodiscard]] std::optional<Path> try_locate(const std::string& file) const;

 private:
  [[nodiscard]] Path find_config(const std::string& model);
  [[nodiscard]] std::optional<Path> config_of_module();
  void refuse_adapter() const;
  void read_config(const Config& config);
  [[nodiscard]] WeightFiles read_index(const Path& index) const;

  std::shared_ptr<hub::Repository> repository_;
  std::shared_ptr<const Tensors> borrowed_;
  Path top_;     // the folder that was named, which may hold the tokenizer of all its revisions
  Path module_;  // the subfolder of the repository that holds the model
  std::string config_;
  std::vector<std::string> weight_names_;  // to look for, in turn
  mutable std::string version_;
};

}  // namespace qkspec::checkpoint
