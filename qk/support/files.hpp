#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace qkspec {

using Path = std::filesystem::path;

/// The whole of a file or pipe, or of standard input for "-"; refused past `limit` bytes.
std::string read_file(const Path& path, std::size_t limit = std::size_t{1} << 28);

/// The same, in parts.
class InputStream {
 public:
  explicit InputStream(const Path& path);
  /// Returns fewer than `size` bytes only at the end.
  std::size_t read(char* to, std::size_t size);

 private:
  Path path_;
  std::shared_ptr<std::FILE> file_;
};

/// Makes the folders that `path` lies in. Fails if it is itself a folder.
void make_parent(const Path& path);
/// Fails with the cause that errno holds.
[[noreturn]] void cannot_write(const Path& path);

/// `path` with `suffix` added to its whole name: run.csv and ".json" give run.csv.json.
Path with_suffix(const Path& path, std::string_view suffix);

/// A new folder, which is removed with this object.
struct TemporaryFolder {
  explicit TemporaryFolder(const std::string& name = "qkspec");
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  Path path;
};

/// A file mapped read-only. Its pages belong to the page cache, not to this process.
class MappedFile {
 public:
  explicit MappedFile(const Path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();
  [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(data_), size_}; }

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

/// An exclusive lock on a lock file, which the system drops when its process ends.
class FileLock {
 public:
  /// Waits for another holder, after saying so; `what` names the work that it guards.
  FileLock(const Path& path, std::string_view what);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  int descriptor_;
};

}  // namespace qkspec
