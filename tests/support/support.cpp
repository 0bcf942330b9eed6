#include "tests/support/support.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "qk/hub/download.hpp"
#include "qk/kernels/machine.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/error.hpp"
#include "qk/support/parallel.hpp"

namespace qkspec::test {
namespace {

void assign(const std::string& name, const std::optional<std::string>& value) {
  if (value) {
    setenv(name.c_str(), value->c_str(), 1);
  } else {
    unsetenv(name.c_str());
  }
}

}  // namespace

Path source_path(const std::string& relative) { return Path(QKSPEC_SOURCE_DIR) / relative; }

ScopedVariable::ScopedVariable(std::string name, const std::optional<std::string>& value)
    : name_(std::move(name)), before_(environment(name_.c_str())) {
  assign(name_, value);
}

ScopedVariable::~ScopedVariable() { assign(name_, before_); }

void on_every_instruction_set(const std::function<void(const std::string&)>& body) {
  for (const std::string& set : kernels::instruction_sets()) {
    kernels::use_instruction_set(set);
    body(set);
  }
  kernels::use_instruction_set("");
}

void with_threads(std::size_t count, const std::function<void()>& body) {
  const std::size_t before = thread_count();
  set_threads(count);
  body();
  set_threads(before);
}

void skip(const std::string& why) {
  fmt::print("skipped: {}\n", why);
  static_cast<void>(std::fflush(stdout));
  std::_Exit(QKSPEC_SKIPPED);
}

Path author_tables() {
  if (const auto folder = environment("QKSPEC_AUTHOR_TABLES")) return *folder;
  Path cache = hub::user_cache() / "qkspec" / "author-tables";
  if (!std::filesystem::exists(cache / "trainB/rope_imag_lam10.0_seed4.parquet"))
    skip(
        "the tests on the author's tables; run make reproduce online, or set QKSPEC_AUTHOR_TABLES");
  return cache;
}

Outcome run_under(const Conditions& conditions, const std::vector<std::string>& words) {
  const Scratch scratch;
  std::vector<std::string> command = conditions.wrapper;
  command.push_back(Path(QKSPEC_BIN_DIR) / words.at(0));
  command.insert(command.end(), words.begin() + 1, words.end());
  std::vector<char*> argv(command.size());
  for (std::size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 1, (scratch / "out").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, 2, (scratch / "err").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  if (conditions.signal == SIGINT)
    static_cast<void>(std::signal(SIGINT, SIG_DFL));  // background jobs ignore it
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("{}: cannot be started; build or install it first", argv[0]);
  int status = 0;
  while (waitpid(child, &status, conditions.stop_when ? WNOHANG : 0) == 0) {
    if (conditions.stop_when(read_file(scratch / "err"))) kill(child, conditions.signal);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), read_file(scratch / "out"),
          read_file(scratch / "err")};
}

Outcome run(const std::vector<std::string>& words, const std::function<bool()>& kill_when) {
  Conditions conditions;
  if (kill_when) conditions.stop_when = [&](const std::string&) { return kill_when(); };
  return run_under(conditions, words);
}

}  // namespace qkspec::test
