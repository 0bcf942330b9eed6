// Scans of GPT-2, each beside a peer on the same threads: the weights with a null beside NumPy, and
// the whole scan beside TransformerLens, transformers and ONNX Runtime. All are timed from opening
// the checkpoint, and the heads tables are compared before a ratio is given.
// check_race.cpp adds the races of qkspec check.
#include "qk/scan/scan.hpp"

#include <unistd.h>

#include <cmath>
#include <set>

#include "bench/speed/check_race.hpp"
#include "bench/speed/memory.hpp"
#include "bench/speed/peer.hpp"
#include "bench/speed/timing.hpp"
#include "qk/checkpoint/model.hpp"
#include "qk/hub/hub.hpp"
#include "qk/kernels/machine.hpp"
#include "qk/schema/columns.hpp"
#include "qk/support/error.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

struct ScanRaceOptions {
  std::string model = "openai-community/gpt2";
  std::string large_model = "microsoft/phi-1_5";
  std::size_t null_draws = 300;
};

Settings settings_of(ScanRaceOptions& o) {
  return {
      {"model", "MODEL", "the model to scan, of the GPT-2 family", field::text(o.model)},
      {"large-model", "MODEL", "the model on which check is timed beside a scan of the weights",
       field::text(o.large_model)},
      {"null", "DRAWS", "in the scan of the weights, compare each head with this many random ones",
       field::count(o.null_draws, 30, 100'000)}};
}

const std::set<std::string> kFloat32Columns{column::kPrev, column::kDup, column::kInd,
                                            column::kIclScore};

// Null means differ by their draws, so they are held to five standard errors of the difference.
void require_agreement(const Table& ours, const Table& theirs, std::size_t draws) {
  for (const Column& column : theirs.columns()) {
    if (column.name.ends_with("_std") || column.name.ends_with("_z")) continue;
    const bool sampled = column.name.ends_with("_mean");
    for (std::size_t row = 0; row < ours.rows(); ++row) {
      const double spread =
          sampled ? ours.numbers(column.name.substr(0, column.name.size() - 4) + "std")[row] : 0;
      const double gap = std::abs(ours.numbers(column.name)[row] - column.numbers.at(row));
      const double rounding = kFloat32Columns.contains(column.name) ? 1e-4 : 1e-8;
      if (!(gap <=
            rounding + (sampled ? 5 * spread * std::sqrt(2 / static_cast<double>(draws)) : 0))) {
        fail(
            "the peer's {} differs from ours by {:.3g} in row {}; "
            "the two are not doing the same job",
            column.name, gap, row);
      }
    }
  }
}

// The forward pass's products: every token through the layers, and the logits that are read.
double forward_operations(const checkpoint::Model& model) {
  const checkpoint::Architecture& a = model.architecture;
  const std::size_t layer = 4 * a.width + 2 * a.mlp_width + 130;
  return 2.0 * static_cast<double>(kProbes * a.width *
                                   (129 * a.layers * layer + 127 * model.tokens.rows));
}

// `library` is one of forward_peer.py's, or empty for the scan of the weights alone.
void race(benchmark::State& state, const Arguments& arguments, const std::string& library,
          Table& summary) {
  const bool whole = !library.empty();
  const auto options = parsed<ScanRaceOptions>(arguments);
  const std::string& model = options.model;
  const std::size_t draws = whole ? 0 : options.null_draws;
  Path folder;
  double operations = kMissing;
  try {
    const checkpoint::Source source(model, "");
    const checkpoint::Model weights(source, checkpoint::Parts::All);
    folder = source.folder;
    if (whole) operations = forward_operations(weights);
  } catch (const hub::Unavailable& error) {
    return skip(state, error.what());
  }
  const Path peer_table =
      std::filesystem::temp_directory_path() / fmt::format("qkspec-peer-{}.csv", getpid());
  std::vector<std::string> words{folder, std::to_string(whole ? kProbes : draws),
                                 std::to_string(thread_count()), peer_table};
  if (whole) words.insert(words.begin(), library);
  const auto peer = Peer::start(arguments, whole ? "forward_peer.py" : "scan_peer.py", words);
  const MemoryWatch memory(getpid());
  std::vector<double> seconds;
  std::vector<double> peaks;
  Table heads;
  const auto scan = [&] {
    const Stopwatch watch;
    heads = scan::run_scan({.models = {folder}, .weights_only = !whole, .null_draws = draws},
                           std::nullopt)
                .heads;
    seconds.push_back(watch.seconds());
    peaks.push_back(kernels::measure_fma_peak(0.3));
  };
  double peer_seconds = kMissing;
  double peer_megabytes = kMissing;
  while (state.KeepRunning()) {
    scan();
    if (peer) {
      const MemoryWatch peer_memory(peer->process());
      peer_seconds = peer->time_once();
      peer_megabytes = peer_memory.megabytes();
      const Table theirs = read_csv(peer_table);
      std::filesystem::remove(peer_table);
      require_agreement(heads, theirs, draws);
      scan();  // once on each side of the peer's long run
    }
    state.SetIterationTime(stats::mean(seconds));
  }
  add_result(state, summary, {{"model", model}, {"job", whole ? "whole" : "weights"}},
             {{"draws", static_cast<double>(draws)},
              {"seconds", stats::mean(seconds)},
              {"peer_seconds", peer_seconds},
              {"speedup", peer_seconds / stats::mean(seconds)},
              {"mb", memory.megabytes()},
              {"peer_mb", peer_megabytes},
              {"peak_share", operations / 1e9 / stats::mean(seconds) / stats::mean(peaks)}},
             peer ? peer->name : "none");
}

int run(const Arguments& arguments) {
  choose_instruction_set(arguments);
  Table summary;
  const auto add = [](const char* name, const std::function<void(benchmark::State&)>& body) {
    register_benchmark(name, body)->UseManualTime()->Iterations(1)->Unit(benchmark::kSecond);
  };
  const auto options = parsed<ScanRaceOptions>(arguments);
  for (const auto& [name, peer] : {std::pair("check/script", CheckPeer::Script),
                                   {"check/default-scan", CheckPeer::DefaultScan},
                                   {"check/large", CheckPeer::WeightsOnly}}) {
    add(name, [&, peer = peer](benchmark::State& state) {
      race_check(state, arguments,
                 peer == CheckPeer::WeightsOnly ? options.large_model : options.model, peer,
                 summary);
    });
  }
  for (const auto& [name, library] : {std::pair("scan/weights", ""),
                                      {"scan/whole", "lens"},
                                      {"scan/whole-transformers", "transformers"},
                                      {"scan/whole-onnx", "onnx"}}) {
    add(name, [&, peer = std::string(library)](benchmark::State& state) {
      race(state, arguments, peer, summary);
    });
  }
  run_and_summarise(arguments,
                    "qkspec check; a scan of the weights with the matched null; and a whole scan",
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
         "Times check and scans of GPT-2 beside NumPy, TransformerLens, transformers and ONNX Runtime.",
         "",
         0,
         0,
         with_speed_options(qkspec::listed<ScanRaceOptions>({Peer::option()})),
         {"--table"},
         run});
  });
}
