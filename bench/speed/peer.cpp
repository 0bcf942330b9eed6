#include "bench/speed/peer.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "bench/evidence/paper.hpp"
#include "qk/options/settings.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/error.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::bench {

struct PythonChoice {
  std::optional<std::string> python{};
};

Settings settings_of(PythonChoice& o) {
  return {
      {"python", "PATH",
       "the Python that runs the programs we are compared with (default: $QKSPEC_PYTHON, else python3)",
       field::text(o.python)}};
}

Option Peer::option() { return qkspec::listed<PythonChoice>().at(0); }

std::vector<std::string> Peer::command(const std::optional<std::string>& python,
                                       const std::string& script, std::vector<std::string> words) {
  const Path installed = data_folder() / "peers" / script;
  words.insert(words.begin(),
               {python.value_or(environment("QKSPEC_PYTHON").value_or("python3")), "-B",
                std::filesystem::exists(installed) ? installed : Path(QKSPEC_PEERS) / script});
  return words;
}

std::unique_ptr<Peer> Peer::start(const Arguments& arguments, const std::string& script,
                                  std::vector<std::string> words) {
  words = command(parsed<PythonChoice>(arguments).python, script, std::move(words));
  try {
    return std::make_unique<Peer>(words);
  } catch (const PeerError&) {
    warn(fmt::format("skipped the peer {}, which {} cannot run; make bench installs what it needs",
                     script, words[0]));
    return nullptr;
  }
}

Peer::Peer(std::vector<std::string> command, double timeout) : timeout_(timeout) {
  std::vector<char*> argv(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();
  // By default glibc gives large blocks back to the system, and the peer would pay to fault them in
  // again at every step.
  setenv("MALLOC_MMAP_THRESHOLD_", "1073741824", 0);
  setenv("MALLOC_TRIM_THRESHOLD_", "2147483647", 0);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail("a pipe to {} cannot be opened; close some files", command[0]);
  socket_ = ends[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const int error = posix_spawnp(&process_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  try {
    if (error != 0) {
      process_ = -1;
      throw PeerError(fmt::format("{} does not start ({}); name another with --python", command[0],
                                  std::strerror(error)),
                      false);
    }
    name = read_answer(timeout > 0 ? timeout + 60 : 0);  // a large library is slow to load
  } catch (const PeerError&) {
    end();
    throw;
  }
}

Peer::~Peer() { end(); }

int Peer::end() {
  if (socket_ >= 0) close(std::exchange(socket_, -1));  // which ends the peer's loop
  int status = 0;
  if (process_ > 0) waitpid(std::exchange(process_, -1), &status, 0);
  return status;
}

std::string Peer::read_answer(double timeout) {
  std::string line;
  for (char c = 0; c != '\n'; line += c) {
    pollfd waiting{socket_, POLLIN, 0};
    if (timeout > 0 && poll(&waiting, 1, static_cast<int>(1000 * timeout)) == 0) {
      kill(process_, SIGKILL);
      end();
      throw PeerError(fmt::format("the peer took over {} s; --peer-timeout allows more", timeout),
                      true);
    }
    if (read(socket_, &c, 1) != 1) {
      const int status = end();
      throw PeerError(WIFSIGNALED(status)
                          ? fmt::format("the peer crashed ({})", strsignal(WTERMSIG(status)))
                          : fmt::format("the peer exited with status {}", WEXITSTATUS(status)),
                      true);
    }
  }
  line.pop_back();
  if (line.starts_with('!')) throw PeerError(line.substr(1), false);
  return line;
}

double Peer::time_once(const std::string& request) {
  const std::string line = request + '\n';
  send(socket_, line.data(), line.size(), MSG_NOSIGNAL);  // if it has stopped, reading says how
  return std::stod(read_answer(timeout_));
}

}  // namespace qkspec::bench
