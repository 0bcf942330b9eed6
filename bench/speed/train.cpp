// A training step at the paper's sizes, beside PyTorch's and the machine's FMA peak. Each iteration
// takes all of them in turn, so a busy or throttled machine slows them alike; figures are medians.
#include <cmath>
#include <map>

#include "bench/speed/peer.hpp"
#include "bench/speed/timing.hpp"
#include "qk/kernels/machine.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "qk/train/trainer.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

constexpr int kRounds = 21;

class Race {
 public:
  Race(Positions positions, const Arguments& arguments) : trainer_({positions}) {
    for (const char* mode : {"eager", "compiled"}) {
      auto peer = Peer::start(arguments, "train_peer.py",
                              {kPositions.of(positions), mode, std::to_string(thread_count())});
      if (!peer) break;
      peers_[mode] = std::move(peer);
    }
  }

  // Each contender takes an untimed step first, to warm the caches that the others have used.
  double round() {
    samples_["peak"].push_back(kernels::measure_fma_peak(0.05));
    step();
    samples_["ours"].push_back(step());
    for (auto& [mode, peer] : peers_) {
      peer->time_once();
      samples_[mode].push_back(peer->time_once());
    }
    return samples_["ours"].back();
  }

  Row figures() {
    const auto median = [&](const char* name) { return stats::median(samples_[name]); };
    const double rate =
        train::step_operations(trainer_.parameters.positions) / median("ours") / 1e9;
    return {{"ms", 1e3 * median("ours")},
            {"gflops", rate},
            {"peak_gflops", median("peak")},
            {"peak_share", rate / median("peak")},
            {"torch_eager_ms", 1e3 * median("eager")},
            {"torch_compiled_ms", 1e3 * median("compiled")},
            {"speedup", std::fmin(median("eager"), median("compiled")) / median("ours")}};
  }

  [[nodiscard]] std::string peer_name() const {
    return peers_.empty() ? "none" : peers_.begin()->second->name;
  }

 private:
  double step() {
    const Stopwatch watch;
    trainer_.step(trainer_.next_batch());
    return watch.seconds();
  }

  train::Trainer trainer_;
  std::map<std::string, std::unique_ptr<Peer>> peers_;
  std::map<std::string, std::vector<double>> samples_;
};

int run(const Arguments& arguments) {
  choose_instruction_set(arguments);
  Table summary;
  for (const Positions positions : {Positions::Ape, Positions::Rope, Positions::Alibi}) {
    const auto body = [&, positions](benchmark::State& state) {
      Race race(positions, arguments);
      while (state.KeepRunning()) state.SetIterationTime(race.round());
      add_result(state, summary, {{"positions", kPositions.of(positions)}}, race.figures(),
                 race.peer_name());
    };
    register_benchmark("train/" + kPositions.of(positions), body)
        ->UseManualTime()
        ->Iterations(kRounds)
        ->Unit(benchmark::kMillisecond);
  }
  run_and_summarise(arguments, "One training step: 64 sequences of 256 tokens, float32",
                    [&] { return summary; });
  return 0;
}

}  // namespace
}  // namespace qkspec::bench

int main(int argc, char** argv) {
  using namespace qkspec::bench;
  return qkspec::run_main([&] {
    return benchmark_main(argc, argv,
                          {"bench-train",
                           "Times a training step beside PyTorch.",
                           "",
                           0,
                           0,
                           with_speed_options({Peer::option()}),
                           {"--table --python venv/bin/python"},
                           run});
  });
}
