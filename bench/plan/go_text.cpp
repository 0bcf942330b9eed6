#include "bench/plan/go_text.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <sstream>

#include "qk/hub/download.hpp"
#include "qk/hub/http.hpp"
#include "qk/support/contains.hpp"
#include "qk/support/digest.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::bench {
namespace {

constexpr const char* kPackage = "golang-1.19-src=1.19.8-2";
constexpr const char* kPackageFile = "golang-1.19-src_1.19.8-2_all.deb";
constexpr const char* kHowToSupply =
    "give it with --text FILE: it is the .go files of Debian 12's golang-1.19-src 1.19.8-2, joined as docs/reproduce.md shows";

train::Text go_text() { return *train::text_recipe(Positions::Rope, train::Arm::Free).text; }

bool is_generated(const std::string& source) {
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("// Code generated ") && line.ends_with(" DO NOT EDIT.")) return true;
  }
  return false;
}

[[noreturn]] void text_unavailable(const std::string& cause) {
  throw hub::Unavailable(
      fmt::format("the Go text cannot be fetched, since {}; {}", cause, kHowToSupply));
}

// Runs a program in `folder`. What it prints is shown only if it fails.
void run_tool(const Path& folder, Labels words) {
  const Path log = folder / "log";
  // A shell changes the folder, since posix_spawn cannot before glibc 2.29, which many clusters
  // lack.
  Labels command{"/bin/sh", "-c", R"(cd "$0" && exec "$@")", std::filesystem::absolute(folder)};
  command.insert(command.end(), words.begin(), words.end());
  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 1, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, 1, 2);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) text_unavailable("this system has no " + command[0]);
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (status == 0) return;
  if (WIFEXITED(status) && WEXITSTATUS(status) == 127)
    text_unavailable("this system has no " + words[0]);
  std::string last = "no message";
  std::istringstream lines(read_file(log));
  for (std::string line; std::getline(lines, line);) last = line.empty() ? last : line;
  text_unavailable(fmt::format("{} failed ({}). On Debian 12, run apt-get update and try again",
                               words[0], last));
}

}  // namespace

Path go_text_path(const Path& work) { return work / go_text().name; }

bool locate_text(Jobs& jobs, const Path& text, const Path& data) {
  for (Job& job : jobs) {
    if (job.part != Part::Text) continue;
    auto& options = std::get<train::RunOptions>(job.options);
    options.texts = {text};
    options.vocabulary = data / options.vocabulary.value().filename();
  }
  return contains(jobs, Part::Text, &Job::part);
}

std::string join_go_sources(const Path& sources) {
  Labels paths;
  for (std::filesystem::recursive_directory_iterator entry(sources), end; entry != end; ++entry) {
    const std::string name = entry->path().filename();
    if (name == "vendor" || name == "testdata") entry.disable_recursion_pending();
    if (is_regular_file(entry->symlink_status()) && name.ends_with(".go"))
      paths.push_back(entry->path());
  }
  std::ranges::sort(paths);
  std::string text;
  for (const std::string& path : paths) {
    if (const std::string source = read_file(path); !is_generated(source)) text += source;
  }
  return text;
}

void supply_go_text(const Path& copy, const Path& path) {
  const std::string text = read_file(copy);
  if (const std::string digest = sha256(text); digest != go_text().digest)
    fail(
        "{}: is not the experiment's text, since its SHA-256 is {} and not {}; leave out --text to fetch that, or use qkspec train --text for a text of your own",
        copy.string(), digest, go_text().digest);
  write_file(path, text);
}

void fetch_go_text(const Path& path) {
  if (is_regular_file(path) && sha256(MappedFile(path).bytes()) == go_text().digest) return;
  if (hub::offline()) text_unavailable("HF_HUB_OFFLINE forbids downloads");
  require_writable(path);
  const Progress progress("fetching the Go text", Progress::kUnknown);
  const TemporaryFolder folder;
  run_tool(folder.path, {"apt-get", "download", kPackage});
  run_tool(folder.path, {"dpkg-deb", "--extract", kPackageFile, "files"});
  const Path sources = folder.path / "files/usr/share/go-1.19/src";
  const std::string text = is_directory(sources) ? join_go_sources(sources) : "";
  if (sha256(text) != go_text().digest)
    text_unavailable("the package that apt-get gave holds another text");
  write_file(path, text);
}

}  // namespace qkspec::bench
