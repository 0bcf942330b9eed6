#include "bench/speed/check_race.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "bench/speed/memory.hpp"
#include "bench/speed/peer.hpp"
#include "qk/checkpoint/source.hpp"
#include "qk/hub/hub.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

struct Process {
  double seconds;
  double megabytes;
  std::string output;
};

// Nothing if it cannot start, or fails.
std::optional<Process> run_process(Words command) {
  const TemporaryFolder folder("qkspec-check");
  const Path output = folder.path / "output";
  std::vector<char*> argv(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  const Stopwatch watch;
  pid_t process = 0;
  int status = posix_spawnp(&process, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (status != 0) return std::nullopt;
  const MemoryWatch memory(process);
  if (waitpid(process, &status, 0) < 0 || status != 0) return std::nullopt;
  return Process{watch.seconds(), memory.megabytes(), read_file(output)};
}

void require_same_answer(const std::string& our_line, const std::string& their_line) {
  const auto ours = nlohmann::json::parse(our_line);
  const auto theirs = nlohmann::json::parse(their_line);
  if (ours.at("heads") != theirs.at("heads") ||
      ours.at("rotation").at("score") != theirs.at("rotation").at("score") ||
      ours.at("size").at("score") != theirs.at("size").at("score"))
    fail("the peer answers {}, and check {}; the two are not doing the same job", theirs.dump(),
         ours.dump());
}

Words our_command(const std::string& verb, const Path& model) {
  return {std::filesystem::read_symlink("/proc/self/exe").parent_path() / "qkspec", verb, model,
          "--threads", std::to_string(thread_count())};
}

// The peer's name, and its command.
std::pair<std::string, Words> peer_of(CheckPeer peer, const Arguments& arguments,
                                      const Path& model) {
  if (peer == CheckPeer::Script)
    return {"a script with transformers and NumPy",
            Peer::command(
                arguments.has("python") ? std::optional(arguments.all("python")[0]) : std::nullopt,
                "check_peer.py", {model, "4", std::to_string(thread_count())})};
  Words command = our_command("scan", model);
  if (peer == CheckPeer::DefaultScan) return {"qkspec scan", command};
  command.emplace_back("--weights-only");
  return {"qkspec scan --weights-only", command};
}

}  // namespace

void race_check(benchmark::State& state, const Arguments& arguments, const std::string& model,
                CheckPeer peer, Table& summary) {
  Path folder;
  try {
    const checkpoint::Source source(model, "");
    static_cast<void>(source.weight_files());
    folder = source.folder;
  } catch (const hub::Unavailable& error) {
    return skip(state, error.what());
  }
  const auto [name, peer_command] = peer_of(peer, arguments, folder);
  Words check = our_command("check", folder);
  check.emplace_back("--json");
  const auto must_run = [&](const Words& command) {
    const std::optional<Process> done = run_process(command);
    if (!done) fail("{0} {1} fails on {2}; run it to see why", command[0], command[1], model);
    return *done;
  };
  // Once off the clock, so that both find their files in memory.
  const Process first = must_run(check);
  if (peer == CheckPeer::Script) {
    const std::optional<Process> theirs = run_process(peer_command);
    if (!theirs)
      return skip(state,
                  peer_command[0] + " cannot run check_peer.py; make bench installs what it needs");
    require_same_answer(first.output, theirs->output);
  }
  std::vector<double> seconds;
  std::vector<double> peer_seconds;
  double peer_megabytes = 0;
  while (state.KeepRunning()) {
    seconds.push_back(must_run(check).seconds);
    for (int turn = 0; turn < (peer == CheckPeer::Script ? 5 : 1); ++turn) {
      const Process theirs = must_run(peer_command);
      peer_seconds.push_back(theirs.seconds);
      peer_megabytes = theirs.megabytes;
      seconds.push_back(must_run(check).seconds);
    }
    state.SetIterationTime(stats::median(seconds));
  }
  add_result(state, summary, {{"model", model}, {"job", "check"}},
             {{"draws", 0.0},
              {"seconds", stats::median(seconds)},
              {"peer_seconds", stats::median(peer_seconds)},
              {"speedup", stats::median(peer_seconds) / stats::median(seconds)},
              {"mb", first.megabytes},
              {"peer_mb", peer_megabytes},
              {"peak_share", kMissing}},
             name);
}

}  // namespace qkspec::bench
