#include "bench/speed/peer.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "bench/evidence/paper.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/error.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::bench {

Option Peer::option() {
  return {"python", "PATH",
          "the Python that runs the peer (default: $QKSPEC_PYTHON, else python3)"};
}

std::unique_ptr<Peer> Peer::start(const Arguments& arguments, const std::string& script,
                                  std::vector<std::string> words) {
  const std::string python =
      arguments.text("python").value_or(environment("QKSPEC_PYTHON").value_or("python3"));
  const Path installed = data_folder() / "peers" / script;
  words.insert(
      words.begin(),
      {python, "-B", std::filesystem::exists(installed) ? installed : Path(QKSPEC_PEERS) / script});
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  // By default glibc gives large blocks back to the system, and the peer would pay to fault them in
  // again at every step.
  setenv("MALLOC_MMAP_THRESHOLD_", "1073741824", 0);
  setenv("MALLOC_TRIM_THRESHOLD_", "2147483647", 0);

  auto peer = std::make_unique<Peer>();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail("a pipe to {} cannot be opened; close some files", script);
  peer->socket_ = ends[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  if (posix_spawnp(&peer->process_, python.c_str(), &actions, nullptr, argv.data(), environ) != 0)
    peer->process_ = -1;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (const auto name = peer->read_line()) {
    peer->name = *name;
    return peer;
  }
  warn(fmt::format("skipped the peer {}, which {} cannot run; make bench installs what it needs",
                   script, python));
  return nullptr;
}

Peer::~Peer() {
  close(socket_);  // which ends the script's loop
  if (process_ > 0) waitpid(process_, nullptr, 0);
}

std::optional<std::string> Peer::read_line() const {
  std::string line;
  for (char c = 0; read(socket_, &c, 1) == 1; line += c) {
    if (c == '\n') return line;
  }
  return std::nullopt;
}

double Peer::time_once(const std::string& request) {
  const std::string line = request + '\n';
  const auto answer = send(socket_, line.data(), line.size(), MSG_NOSIGNAL) == std::ssize(line)
                          ? read_line()
                          : std::nullopt;
  if (!answer) fail("the peer {} stopped; see its message above", name);
  return std::stod(*answer);
}

}  // namespace qkspec::bench
