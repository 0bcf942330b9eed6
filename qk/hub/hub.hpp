// Model files from the Hugging Face Hub, through the cache that its own clients use.
#pragma once

#include <optional>

#include "qk/hub/download.hpp"
#include "qk/hub/login.hpp"

namespace qkspec::hub {

/// The hub did not say whether it has the file, and the cache lacks it. A file of another name may
/// still be there.
struct NotCached : Unavailable {
  using Unavailable::Unavailable;
};

/// One revision of a model repository. The first file fetched fixes the commit for the rest.
class Repository {
 public:
  /// `revision` is a branch, a tag or a commit. Endpoint, token and cache come from the usual
  /// environment variables.
  Repository(std::string name, std::string revision);

  /// The cached file, downloaded if need be; nothing if the repository has no such file. Falls
  /// back on the cache if the hub cannot be reached, refuses access or is not what answers, and
  /// throws NotCached if the file is not there.
  std::optional<Path> fetch(const std::string& file);

  /// What the cache has for this revision, without asking the hub.
  [[nodiscard]] std::optional<Path> in_cache(const std::string& file) const {
    return cached_at(known_commit(), file);
  }

  /// From now on, files that the cache lacks are kept apart from it, and only until release().
  /// Another process that wants them waits until then.
  bool temporary = false;
  /// Call once all that is needed has been fetched. Only then does the cache's revision move to a
  /// newer commit, and only if its files stay, so that a failed update leaves the old one in use.
  void release();

  /// Known once a file has been fetched.
  [[nodiscard]] const std::string& commit() const { return commit_; }
  /// False for as long as the cache has served alone, as it can for a revision that is a commit.
  [[nodiscard]] bool has_asked() const { return asked_; }
  /// Whether the hub gave a file, and has since stopped answering.
  [[nodiscard]] bool was_cut_off() const { return answered_ && !unreachable_.empty(); }

 private:
  [[nodiscard]] std::string url(const std::string& file) const;
  [[nodiscard]] Path snapshot(const std::string& file) const;
  [[nodiscard]] Path temporary_folder() const { return folder_ / "qkspec-passing" / commit_; }
  [[nodiscard]] Path absence_marker(const std::string& file) const;
  [[nodiscard]] std::optional<Path> cached_at(const std::string& commit,
                                              const std::string& file) const;
  /// The one that is fixed, or else the one that the cache has for the revision.
  [[nodiscard]] std::string known_commit() const;
  void adopt_commit(const Response& head);
  Response ask(const std::string& file);
  std::optional<Path> from_cache(const std::string& file, const std::string& otherwise);
  void lock_temporary_folder();
  [[nodiscard]] Path lock_file(const std::string& name) const;
  Path store(const std::string& file, const Response& head);
  [[nodiscard]] std::string refusal(const Response& head, const std::string& file) const;

  std::string name_;
  std::string revision_;
  std::string commit_;
  Login login_;
  Path folder_;
  Path short_folder_;        // where a client that was asked for "gpt2" has put that model
  std::string unreachable_;  // why, once the hub has failed to answer
  bool slow_ = false;        // once it has not answered in the usual time
  bool asked_ = false;
  bool answered_ = false;
  bool updates_cache_ = false;  // which already had a commit for this revision
  std::optional<FileLock> temporary_lock_;
};

/// The hub still answers to the names that some models had before they had owners.
std::string full_name(const std::string& name);
/// Whether `name` has the form owner/model, or model alone.
bool is_repository_name(const std::string& name);
/// Whether `path` stays inside the folder that it is relative to.
bool is_contained(const std::string& path);

}  // namespace qkspec::hub
