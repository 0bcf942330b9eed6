// The author's files (Li Hengyu, CC BY 4.0): found, or downloaded, and held to their pinned
// digests.
#pragma once

#include <map>
#include <optional>

#include "bench/evidence/provenance.hpp"

namespace qkspec::bench {

/// It came after the paper's tables, so a folder or a mirror of those may lack it.
inline constexpr const char* kDenserRunFile = "m22/m22_free_seed0_evals.jsonl";

class AuthorFiles {
 public:
  struct Content {
    std::string path;
    std::string bytes;
    InputFile file;
  };

  /// From `folder` if one is named; else from the cache; else from their pinned address.
  AuthorFiles(std::optional<Path> folder, bool allow_unpinned);

  /// Nothing if the file is not at hand. Fails if it differs from its pin.
  std::optional<Content> read(const std::string& name);
  /// What would bring the file that was last missed.
  [[nodiscard]] const std::string& remedy() const { return remedy_; }

 private:
  std::optional<Path> find_in_folder(const std::string& name);
  std::optional<Path> fetch(const std::string& name);

  std::optional<Path> folder_;
  bool allow_unpinned_;
  std::map<std::string, std::string> pins_;
  std::string unreachable_;  // why the paper's tables could not be downloaded
  std::string remedy_;
};

}  // namespace qkspec::bench
