#include "qk/support/outputs.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <list>

#include "qk/support/error.hpp"
#include "qk/support/lower_case.hpp"

namespace qkspec {
namespace {

namespace fs = std::filesystem;

constexpr int kMostLinks = 40;

// Follows links, also to a file that does not exist yet, but not through an open descriptor.
std::pair<Path, std::optional<int>> resolve(const Path& given) {
  Path path = given;
  std::error_code ignored;
  const Path descriptors = fs::canonical("/dev/fd", ignored);
  for (int hop = 0; hop < kMostLinks; ++hop) {
    const Path folder = fs::weakly_canonical(fs::absolute(path).parent_path(), ignored);
    if (!folder.empty()) path = folder / path.filename();
    if (!fs::is_symlink(path, ignored)) return {path, std::nullopt};
    if (folder == descriptors) return {path, std::stoi(path.filename())};
    path = folder / fs::read_symlink(path);
  }
  throw fs::filesystem_error("links", given,
                             std::make_error_code(std::errc::too_many_symbolic_link_levels));
}

bool same_file(const Path& a, const Path& b) {
  std::error_code ignored;
  return !fs::is_other(a, ignored) &&
         (fs::equivalent(a, b, ignored) || resolve(a).first == resolve(b).first);
}

}  // namespace

void require_ending(const Path& path, std::string_view ending) {
  constexpr std::string_view kFormats =
      " .csv .tsv .tab .json .jsonl .ndjson .xml .yaml .yml .html .md .tex .docx .ipynb .svg .png .jpg .jpeg .pdf"
      " .npy .npz .mat .h5 .hdf5 .nc .pt .pth .safetensors .pkl .pickle .rds .rdata .dta .sav .db .sqlite"
      " .parquet .pq .feather .arrow .orc .xls .xlsx .ods .gz .tgz .bz2 .xz .zst .zip .tar .7z ";
  const std::string own = lower_case(path.extension() == ".htm" ? ".html" : path.extension());
  if (own != ending && kFormats.find(' ' + own + ' ') != std::string_view::npos)
    fail("{}: cannot be written as {}; choose another name, which ends in {}", path.string(), own,
         ending);
}

OutputLock::OutputLock(const Path& output) : process_(getpid()) {
  const Path target = resolve(output).first;
  path_ = fs::is_directory(target)
              ? target / ".qkspec.lock"
              : target.parent_path() / fmt::format(".{}.lock", target.filename().string());
  make_parent(path_);
  // A run that ends removes the file, so a lock counts only if its file still has that name.
  for (struct stat held{}, named{};; close(descriptor_)) {
    descriptor_ = open(path_.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666);
    if (descriptor_ < 0) cannot_write(output);
    // A file system without locks fails with another code, and the work goes on unguarded.
    if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(descriptor_);
      fail("{}: another run is writing it; wait for that run, or choose another name",
           output.string());
    }
    if (fstat(descriptor_, &held) == 0 && stat(path_.c_str(), &named) == 0 &&
        held.st_ino == named.st_ino)
      return;
  }
}

OutputLock::~OutputLock() {
  if (getpid() == process_) {
    unlink(path_.c_str());
    flock(descriptor_, LOCK_UN);
  }
  close(descriptor_);
}

bool is_stream(const Path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || resolve(path).second;
}

void require_writable(const Paths& outputs, const Paths& inputs) {
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    for (const Path& input : inputs) {
      if (same_file(*output, input == "-" ? "/dev/stdin" : input))
        fail("{}: would replace the command's own input, {}; choose another name for the output",
             output->string(), input.string());
    }
    for (auto other = outputs.begin(); other != output; ++other) {
      if (same_file(*output, *other))
        fail("{}: would be written twice, also as {}; give each output its own name",
             output->string(), other->string());
    }
  }
  for (const Path& output : outputs) {
    if (!is_stream(output)) const PendingFile probe(output);
  }
}

PendingFile::PendingFile(const Path& path) : path_(path) {
  static std::atomic<unsigned> counter = 0;
  make_parent(path);
  const auto [target, descriptor] = resolve(path);
  if (is_stream(path)) {
    // A copy of the descriptor keeps its place in the file, and whether it appends.
    file_ = descriptor ? fdopen(dup(*descriptor), "w") : std::fopen(path.c_str(), "w");
    if (file_ == nullptr) cannot_write(path);
    return;
  }
  struct stat old {};
  const bool replaces = stat(target.c_str(), &old) == 0;
  if (replaces && ((old.st_mode & 0222) == 0 || access(target.c_str(), W_OK) != 0))
    fail("{}: is read-only; make it writable, or choose another name", path.string());
  deferred_stop_.emplace();
  target_ = target;
  temporary_ = with_suffix(target, fmt::format(".{}-{}.tmp", getpid(), counter++));
  file_ = fdopen(
      open(temporary_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, replaces ? 0600 : 0666),
      "w");
  if (file_ == nullptr) cannot_write(path);
  if (!replaces) return;
  [[maybe_unused]] const int allowed = fchown(fileno(file_), old.st_uid, old.st_gid);
  fchmod(fileno(file_), old.st_mode & 0777);
}

PendingFile::~PendingFile() {
  static_cast<void>(std::fclose(file_));
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void PendingFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) cannot_write(path_);
}

void PendingFile::finish() {
  if (std::fflush(file_) != 0 || (!temporary_.empty() && fsync(fileno(file_)) != 0))
    cannot_write(path_);
}

void PendingFile::publish() {
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0)
    cannot_write(path_);
}

void write_files(const std::vector<FileContent>& files, const Paths& outdated) {
  std::list<PendingFile> all_pending;
  for (const auto& [path, bytes] : files) {
    all_pending.emplace_back(path).write(bytes);
    all_pending.back().finish();
  }
  for (const Path& path : outdated) fs::remove(path);
  for (PendingFile& pending : all_pending) pending.publish();
}

void write_file(const Path& path, std::string_view bytes) {
  write_files({{path, std::string(bytes)}});
}

}  // namespace qkspec
