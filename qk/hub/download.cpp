#include "qk/hub/download.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <optional>

#include "qk/support/build_info.hpp"
#include "qk/support/digest.hpp"
#include "qk/support/error.hpp"
#include "qk/support/lower_case.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::hub {
namespace {

namespace fs = std::filesystem;

std::uint64_t size_so_far(const Path& partial) {
  return fs::exists(partial) ? fs::file_size(partial) : 0;
}

[[noreturn]] void cannot_write(const Path& partial) {
  fail("{}: cannot be written; free some disk space, and the download will resume",
       partial.string());
}

Response fetch_rest(const Download& job, const Path& partial) {
  const std::uint64_t offset = size_so_far(partial);
  std::ofstream file(partial, std::ios::binary | std::ios::app);
  const auto check = [&] {
    if (!file) cannot_write(partial);
  };
  std::optional<Progress> progress;
  const auto sink = [&](const Response& response, std::string_view bytes) {
    if (!progress) {
      if (response.status != 206) fs::resize_file(partial, 0);  // the server ignored the range
      const double start = response.status == 206 ? static_cast<double>(offset) : 0;
      progress.emplace("downloading " + job.label,
                       start + std::strtod(response.header("content-length").c_str(), nullptr),
                       start);
    }
    file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    check();
    progress->advance(static_cast<double>(bytes.size()));
  };
  check();
  Response response = send({job.url, job.token, offset, sink});
  file.close();
  check();
  return response;
}

void fetch_whole(const Download& job, const Path& partial) {
  std::uint64_t furthest = size_so_far(partial);
  for (int failures = 0;;) {
    const Response response = fetch_rest(job, partial);
    // 416: nothing is left to fetch, or the partial file is too long. The digest will tell.
    if (response.error.empty() && (response.status / 100 == 2 || response.status == 416)) return;
    failures = size_so_far(partial) > furthest ? 0 : failures + 1;
    furthest = std::max(furthest, size_so_far(partial));
    if (!wait_to_retry(response, failures)) {
      if (size_so_far(partial) == 0) fs::remove(partial);
      throw Unavailable(
          fmt::format("{}: cannot be downloaded ({})", job.label, response.describe()));
    }
  }
}

bool matches(const Path& path, const std::string& digest) {
  const MappedFile file(path);
  return digest == (digest.size() == 64 ? sha256(file.bytes()) : git_blob_sha1(file.bytes()));
}

// To the disk first, so that a power cut cannot leave a whole name on a partial file.
void publish(const Path& partial, const Path& target) {
  const int descriptor = open(partial.c_str(), O_RDONLY | O_CLOEXEC);
  const bool failed =
      fsync(descriptor) != 0 && (errno == EIO || errno == ENOSPC || errno == EDQUOT);
  close(descriptor);
  if (failed) cannot_write(partial);
  fs::rename(partial, target);
}

}  // namespace

void download(const Download& job) {
  if (fs::exists(job.target)) return;
  if (offline()) throw Unavailable(job.label + ": is not in the cache, and HF_HUB_OFFLINE is set");
  require_writable(job.target);
  const FileLock lock(job.lock, job.label);
  if (fs::exists(job.target)) return;
  const Path partial = with_suffix(job.target, ".incomplete");
  // What an earlier attempt left may be the fault, so a resumed download gets a second chance.
  for (int tries = size_so_far(partial) > 0 ? 2 : 1; tries > 0; --tries) {
    fetch_whole(job, partial);
    if (matches(partial, job.digest)) return publish(partial, job.target);
    fs::remove(partial);
  }
  throw Unavailable(fmt::format(
      "{}: the download does not have the digest {}, and was discarded; check the proxy or mirror",
      job.label, job.digest));
}

bool is_switched_on(const char* variable) {
  const std::string value = lower_case(environment(variable).value_or(""));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

bool offline() {
  return is_switched_on(environment("HF_HUB_OFFLINE") ? "HF_HUB_OFFLINE" : "TRANSFORMERS_OFFLINE");
}

Path expanded(const Path& path) {
  Path whole;
  for (const Path& name : path) {
    const std::string part = name;
    std::string variable = part == "~" && whole.empty() ? "$HOME" : part;
    std::erase_if(variable, [](char c) { return c == '{' || c == '}'; });
    whole /= variable.starts_with('$') ? environment(&variable[1]).value_or(part) : part;
  }
  return whole;
}

Path user_cache() { return expanded(environment("XDG_CACHE_HOME").value_or("~/.cache")); }

}  // namespace qkspec::hub
