#include "qk/support/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <thread>

#include "qk/support/error.hpp"
#include "qk/support/progress.hpp"

namespace qkspec {
namespace {

namespace fs = std::filesystem;

struct Closer {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Closer>;

std::string last_error() {
  return errno == ELOOP ? "its links lead round in a loop" : std::generic_category().message(errno);
}

File open_to_read(const Path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) fail("{}: is a folder; name a file", path.string());
  File file(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb"));
  if (file) return file;
  const int code = errno;
  const std::string cause = last_error();
  if (code == ENOENT && fs::is_symlink(path, ignored)) {
    fail("{}: is a link to {}, which does not exist; mend the link", path.string(),
         fs::read_symlink(path, ignored).string());
  }
  fail("{}: cannot be read ({}); {}", path.string(), cause,
       code == EACCES ? "check its permissions and its folder's" : "check the path");
}

}  // namespace

void cannot_write(const Path& path) {
  fail("{}: cannot be written ({}); choose a writable folder with free space", path.string(),
       last_error());
}

void make_parent(const Path& path) {
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  errno = error.value();
  if (error) cannot_write(path);
  if (fs::is_directory(path, error)) fail("{}: is a folder; name a file", path.string());
}

InputStream::InputStream(const Path& path) : path_(path), file_(open_to_read(path)) {}

std::size_t InputStream::read(char* to, std::size_t size) {
  const std::size_t count = std::fread(to, 1, size, file_.get());
  if (std::ferror(file_.get()) != 0)
    fail("{}: cannot be read ({}); check the disk", path_.string(), last_error());
  return count;
}

std::string read_file(const Path& path, std::size_t limit) {
  InputStream stream(path);
  std::error_code unknown_size;
  const std::size_t size = fs::file_size(path, unknown_size);
  bool too_large = !unknown_size && size > limit;
  std::string bytes;
  if (!unknown_size && !too_large) bytes.reserve(size);
  std::array<char, 65536> chunk{};
  while (!too_large) {
    const std::size_t count = stream.read(chunk.data(), chunk.size());
    if (count == 0) break;
    bytes.append(chunk.data(), count);
    too_large = bytes.size() > limit;
  }
  if (too_large) {
    fail("{}: is larger than the limit of {} MiB; check that it is the right file", path.string(),
         limit >> 20);
  }
  return bytes;
}

Path with_suffix(const Path& path, std::string_view suffix) { return Path(path).concat(suffix); }

TemporaryFolder::TemporaryFolder(const std::string& name) {
  std::string pattern = fs::temp_directory_path() / (name + "-XXXXXX");
  if (mkdtemp(pattern.data()) == nullptr) cannot_write(pattern);
  path = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

MappedFile::MappedFile(const Path& path) {
  const File file = open_to_read(path);
  std::error_code error;
  size_ = fs::file_size(path, error);
  if (error) fail("{}: is not a regular file; save it to disk first", path.string());
  if (size_ == 0) return;
  data_ = mmap(nullptr, size_, PROT_READ, MAP_SHARED, fileno(file.get()), 0);
  if (data_ == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr): the system's own constant
    fail("{}: cannot be mapped ({}); raise the address-space limit or copy it to a local disk",
         path.string(), last_error());
  }
}

MappedFile::~MappedFile() {
  if (size_ > 0) munmap(data_, size_);
}

FileLock::FileLock(const Path& path, std::string_view what) {
  make_parent(path);
  descriptor_ = open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666);
  if (descriptor_ < 0) cannot_write(path);
  // A file system without locks fails with another code, and the work goes on unguarded.
  const auto held = [&] {
    return flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  };
  if (!held()) return;
  try {
    inform(fmt::format("waiting for another process that works on {}", what));
    while (held()) {
      if (Listener* listener = Listener::current) listener->poll();
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  } catch (...) {
    close(descriptor_);
    throw;
  }
}

FileLock::~FileLock() { close(descriptor_); }

}  // namespace qkspec
