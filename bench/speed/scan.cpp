// `qkspec scan MODEL --weights-only --null 300`, beside the same job in NumPy on the same threads.
// Both are timed from opening the checkpoint, and their heads tables are compared before a ratio is
// given.
#include "qk/scan/scan.hpp"

#include <unistd.h>

#include <cmath>

#include "bench/speed/peer.hpp"
#include "bench/speed/timing.hpp"
#include "qk/checkpoint/model.hpp"
#include "qk/hub/hub.hpp"
#include "qk/support/error.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

constexpr const char* kModel = "openai-community/gpt2";

// Null means differ by their draws, so they are held to five standard errors of the difference.
void require_agreement(const Table& ours, const Table& theirs, std::size_t draws) {
  for (const Column& column : theirs.columns()) {
    if (column.name.ends_with("_std") || column.name.ends_with("_z")) continue;
    const bool sampled = column.name.ends_with("_mean");
    for (std::size_t row = 0; row < ours.rows(); ++row) {
      const double spread =
          sampled ? ours.numbers(column.name.substr(0, column.name.size() - 4) + "std")[row] : 0;
      const double gap = std::abs(ours.numbers(column.name)[row] - column.numbers.at(row));
      if (!(gap <= 1e-8 + 5 * spread * std::sqrt(2 / static_cast<double>(draws)))) {
        fail("NumPy's {} differs from ours by {:.3g} in row {}; the two are not doing the same job",
             column.name, gap, row);
      }
    }
  }
}

void race(benchmark::State& state, const Arguments& arguments, Table& summary) {
  const std::string model = arguments.text("model").value_or(kModel);
  const std::size_t draws = arguments.count("null", 30, 100'000).value_or(300);
  Path folder;
  try {
    folder = checkpoint::Model(model, "").folder;
  } catch (const hub::Unavailable& error) {
    return skip(state, error.what());
  }
  const Path peer_table =
      std::filesystem::temp_directory_path() / fmt::format("qkspec-peer-{}.csv", getpid());
  const auto peer =
      Peer::start(arguments, "scan_peer.py",
                  {folder, std::to_string(draws), std::to_string(thread_count()), peer_table});
  std::vector<double> seconds;
  Table heads;
  const auto scan = [&] {
    const Stopwatch watch;
    heads = scan::run_scan({.models = {folder}, .null_draws = draws}, std::nullopt).heads;
    seconds.push_back(watch.seconds());
  };
  double peer_seconds = kMissing;
  while (state.KeepRunning()) {
    scan();
    if (peer) {
      peer_seconds = peer->time_once();
      const Table theirs = read_csv(peer_table);
      std::filesystem::remove(peer_table);
      require_agreement(heads, theirs, draws);
      scan();  // once on each side of the peer's long run
    }
    state.SetIterationTime(stats::mean(seconds));
  }
  add_result(state, summary, {{"model", model}},
             {{"draws", static_cast<double>(draws)},
              {"seconds", stats::mean(seconds)},
              {"numpy_seconds", peer_seconds},
              {"speedup", peer_seconds / stats::mean(seconds)}},
             peer ? peer->name : "none");
}

int run(const Arguments& arguments) {
  choose_instruction_set(arguments);
  Table summary;
  register_benchmark("scan/weights",
                     [&](benchmark::State& state) { race(state, arguments, summary); })
      ->UseManualTime()
      ->Iterations(1)
      ->Unit(benchmark::kSecond);
  run_and_summarise(arguments, "A scan of the weights, with the matched null",
                    [&] { return summary; });
  return 0;
}

}  // namespace
}  // namespace qkspec::bench

int main(int argc, char** argv) {
  using namespace qkspec::bench;
  return qkspec::run_main([&] {
    return benchmark_main(
        argc, argv,
        {"bench-scan",
         "Times a scan of GPT-2's weights beside NumPy.",
         "",
         0,
         0,
         with_speed_options({{"model", "MODEL", "another model of the GPT-2 family"},
                             {"null", "DRAWS", "draws a head (default: 300)"},
                             Peer::option()}),
         {"--table"},
         run});
  });
}
