// The one place that decides what may be written, and writes it.
#pragma once

#include <cstdio>
#include <optional>

#include "qk/support/files.hpp"
#include "qk/support/interrupt.hpp"

namespace qkspec {

using Paths = std::vector<Path>;

/// Call before any work, with all that a command will write and all that it reads. Fails if an
/// output cannot be written, is read-only, is one of the inputs, or is another of the outputs.
void require_writable(const Paths& outputs, const Paths& inputs);
inline void require_writable(const Path& output) { require_writable({output}, {}); }

/// Fails if the name's ending promises some format other than the `ending` that is written.
void require_ending(const Path& path, std::string_view ending);

/// Holds an output, which is a file or an existing folder, for one run. Another run that asks for
/// it is refused. The system drops the lock when its process ends, so a crash blocks nobody.
class OutputLock {
 public:
  explicit OutputLock(const Path& output);
  OutputLock(const OutputLock&) = delete;
  OutputLock& operator=(const OutputLock&) = delete;
  ~OutputLock();

 private:
  Path path_;  // a hidden file, beside the output or inside the folder
  int descriptor_ = -1;
  int process_;  // its forks, such as a data loader's workers, neither keep the lock nor drop it
};

/// Whether `path` is a device, a pipe, or an open descriptor such as /dev/stdout. Those are written
/// in place, and no other file goes beside them.
bool is_stream(const Path& path);

/// A file that is written under a temporary name, so that `path` is always the old file or the
/// whole new one. It keeps the old file's permissions, and missing folders are made.
class PendingFile {
 public:
  explicit PendingFile(const Path& path);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  void write(std::string_view bytes);
  /// Puts the bytes on the disk. A full disk is reported here at the latest.
  void finish();
  /// Replaces the old file, after finish().
  void publish();

 private:
  Path path_;
  Path target_;
  Path temporary_;                             // empty for a stream
  std::optional<DeferredStop> deferred_stop_;  // so that Ctrl-C leaves no temporary file
  std::FILE* file_ = nullptr;
};

struct FileContent {
  Path path;
  std::string bytes;
};

/// For files that belong together: none is replaced, and none of the `outdated` is removed, until
/// all are written. So a full disk cannot leave old ones beside new ones.
void write_files(const std::vector<FileContent>& files, const Paths& outdated = {});
void write_file(const Path& path, std::string_view bytes);

}  // namespace qkspec
