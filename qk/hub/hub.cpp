#include "qk/hub/hub.hpp"

#include <utility>

#include "qk/support/build_info.hpp"
#include "qk/support/error.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::hub {
namespace {

namespace fs = std::filesystem;

bool is_hex(const std::string& text, std::size_t length) {
  return text.size() == length && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

std::string digest_in(const Response& head) {
  const std::string tag =
      head.header(head.header("x-linked-etag").empty() ? "etag" : "x-linked-etag");
  return strip(tag.starts_with("W/") ? tag.substr(2) : tag, "\"");
}

// As the hub's answers do, and a proxy's page does not.
bool names_a_file(const Response& head) {
  const std::string digest = digest_in(head);
  return is_hex(head.header("x-repo-commit"), 40) && (is_hex(digest, 40) || is_hex(digest, 64));
}

// The cache may be read-only, and serves without these notes.
void note_in_cache(const Path& path, std::string_view text) {
  try {
    if (!fs::exists(path) || read_file(path) != text) write_file(path, text);
  } catch (const std::runtime_error&) {
    return;
  }
}

}  // namespace

Repository::Repository(std::string name, std::string revision)
    : name_(std::move(name)), revision_(std::move(revision)), login_(find_login()) {
  if (!is_repository_name(name_)) fail("{}: is not a hub name; write it as owner/model", name_);
  if (!is_contained(revision_))
    fail("'{}' is not a revision; name a branch, a tag or a commit", revision_);
  std::string folder = "models--" + name_;
  if (const std::size_t slash = folder.find('/'); slash != std::string::npos)
    folder.replace(slash, 1, "--");
  const Path cache =
      expanded(environment("HF_HUB_CACHE")
                   .value_or(environment("HUGGINGFACE_HUB_CACHE").value_or(hub_home() / "hub")));
  const std::string short_name = Path(name_).filename();
  folder_ = cache / folder;
  short_folder_ = full_name(short_name) == name_ ? cache / ("models--" + short_name) : folder_;
  if (is_hex(revision_, 40)) commit_ = revision_;
}

std::string Repository::url(const std::string& file) const {
  std::string path;
  for (const Path& part : Path(file)) path += "/" + percent_encode(part.string());
  return fmt::format("{}/{}/resolve/{}{}",
                     strip(environment("HF_ENDPOINT").value_or("https://huggingface.co"), "/"),
                     name_, percent_encode(commit_.empty() ? revision_ : commit_), path);
}

Path Repository::snapshot(const std::string& file) const {
  return folder_ / "snapshots" / commit_ / file;
}

Path Repository::absence_marker(const std::string& file) const {
  return folder_ / ".no_exist" / commit_ / file;
}

std::optional<Path> Repository::cached_at(const std::string& commit,
                                          const std::string& file) const {
  for (const Path& folder : {folder_, short_folder_}) {
    if (Path path = folder / "snapshots" / commit / file; !commit.empty() && fs::exists(path))
      return path;
  }
  return std::nullopt;
}

std::optional<Path> Repository::fetch(const std::string& file) {
  if (!is_contained(file))
    fail("{}: the file name '{}' leads outside the repository; the model is damaged", name_, file);
  if (auto path = cached_at(commit_, file)) return path;
  if (!commit_.empty() && fs::exists(absence_marker(file))) return std::nullopt;
  if (offline()) unreachable_ = "HF_HUB_OFFLINE is set";
  if (unreachable_.empty()) {
    const Response head = ask(file);
    const std::string code = head.header("x-error-code");
    if (!head.error.empty() || head.status >= 500 || head.status == 429) {
      unreachable_ = fmt::format("the hub cannot be reached ({}{})", head.describe(),
                                 head.timed_out ? ", which HF_HUB_ETAG_TIMEOUT sets" : "");
    } else if ((head.status == 200 || head.is_redirect()) && names_a_file(head)) {
      return store(file, head);
    } else if (code == "EntryNotFound") {
      adopt_commit(head);
      if (!commit_.empty()) note_in_cache(absence_marker(file), "");
      return std::nullopt;
    } else if (code == "RevisionNotFound") {
      throw Unavailable(refusal(head, file));
    } else {
      return from_cache(file, refusal(head, file));
    }
  }
  return from_cache(file, fmt::format("{}: {} is not in the cache, and {}; "
                                      "try again online, or name a folder that holds the model",
                                      name_, file, unreachable_));
}

// A hub that is busy or slow is waited for only if the cache cannot serve in its place.
Response Repository::ask(const std::string& file) {
  const auto head = [&] {
    return send({.url = url(file), .token = login_.token, .patient = slow_});
  };
  asked_ = true;
  Response response = head();
  if (in_cache(file)) return response;
  if (response.timed_out && !environment("HF_HUB_ETAG_TIMEOUT") && !std::exchange(slow_, true)) {
    inform(name_ + ": the hub is slow to answer; asking once more");
    response = head();
  }
  for (int failures = 1; wait_to_retry(response, failures); ++failures) response = head();
  return response;
}

std::string Repository::known_commit() const {
  for (const Path& reference : {folder_ / "refs" / revision_, short_folder_ / "refs" / revision_}) {
    if (!commit_.empty() || !fs::is_regular_file(reference)) continue;
    if (std::string commit = strip(read_file(reference)); is_hex(commit, 40)) return commit;
  }
  return commit_;
}

void Repository::adopt_commit(const Response& head) {
  if (!commit_.empty() || !is_hex(head.header("x-repo-commit"), 40)) return;
  updates_cache_ = !known_commit().empty();
  commit_ = head.header("x-repo-commit");
  if (!updates_cache_) note_in_cache(folder_ / "refs" / revision_, commit_);
}

std::optional<Path> Repository::from_cache(const std::string& file, const std::string& otherwise) {
  commit_ = known_commit();
  if (auto path = cached_at(commit_, file)) return path;
  if (!commit_.empty() && fs::exists(absence_marker(file))) return std::nullopt;
  throw NotCached(otherwise);
}

Path Repository::store(const std::string& file, const Response& head) {
  const std::string digest = digest_in(head);
  answered_ = true;
  adopt_commit(head);
  if (const auto path = cached_at(commit_, file)) return *path;
  Path link = snapshot(file);
  const bool apart = temporary && !fs::exists(folder_ / "blobs" / digest);
  if (apart) lock_temporary_folder();
  Path blob = (apart ? temporary_folder() : folder_ / "blobs") / digest;
  try {
    download({url(file), login_.token, digest, name_ + "/" + file, blob, lock_file(digest)});
  } catch (const Unavailable& error) {
    throw Unavailable(std::string(error.what()) + "; run the command again to resume");
  }
  if (apart) return blob;
  std::error_code error;
  fs::create_directories(link.parent_path(), error);
  if (fs::is_symlink(link) && !fs::exists(link)) fs::remove(link, error);
  if (is_switched_on("HF_HUB_DISABLE_SYMLINKS")) {
    fs::create_hard_link(blob, link, error);
  } else {
    fs::create_symlink(blob.lexically_relative(link.parent_path()), link, error);
  }
  return fs::exists(link) ? link : blob;  // some file systems have no links
}

Path Repository::lock_file(const std::string& name) const {
  return folder_.parent_path() / ".locks" / folder_.filename() / (name + ".lock");
}

void Repository::lock_temporary_folder() {
  if (!temporary_lock_)
    temporary_lock_.emplace(lock_file("passing-" + commit_), name_ + " at " + revision_);
}

void Repository::release() {
  if (temporary && fs::exists(temporary_folder())) {
    lock_temporary_folder();
    std::error_code in_use;
    fs::remove_all(temporary_folder(), in_use);
  } else if (updates_cache_) {
    note_in_cache(folder_ / "refs" / revision_, commit_);
  }
  temporary_lock_.reset();
}

std::string Repository::refusal(const Response& head, const std::string& file) const {
  const std::string code = head.header("x-error-code");
  const bool denied = head.status == 401 || head.status == 403;
  if (code.empty() && !denied) {
    return fmt::format(
        "{}: {} is not in the cache, and the server's answer ({}) names no commit or digest, so it comes from a proxy or from a mirror that lacks the file; check HF_ENDPOINT and the proxy",
        name_, file, head.describe());
  }
  const char* remedy = "check the model's name";
  if (code == "RevisionNotFound") {
    remedy = "check --revision";
  } else if (login_.expired && (denied || code == "RepoNotFound")) {
    remedy = "your login has expired, so log in again with hf auth login";
  } else if (head.status == 401 && !login_.token.empty()) {
    remedy =
        "your token may have expired, so log in again with hf auth login or set a valid HF_TOKEN, and check the name";
  } else if (code == "GatedRepo") {
    remedy = "accept the model's terms on huggingface.co and set HF_TOKEN";
  } else if (head.status == 401) {
    remedy = "check the name, and set a valid HF_TOKEN if the model is private or gated";
  } else if (head.status == 403) {
    remedy = "check that HF_TOKEN has access, and that a mirror carries the model";
  }
  return fmt::format("{} at {}: the hub refuses ({}); {}", name_, revision_, head.describe(),
                     remedy);
}

}  // namespace qkspec::hub
