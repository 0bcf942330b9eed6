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

/// Reads a file, a pipe or standard input a piece at a time.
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
/// Throws the message that `path` cannot be written, with the cause taken from errno.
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
  /// If another process holds the lock, says so and waits. `what` names the work in that message.
  FileLock(const Path& path, std::string_view what);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  int descriptor_;
};

}  // namespace qkspec
