// A training step of each model, beside PyTorch's and the machine's FMA peak. Each iteration
// takes all of them in turn, so a busy or throttled machine slows them alike; figures are medians.
#include <array>
#include <cmath>

#include "bench/speed/peer.hpp"
#include "bench/speed/timing.hpp"
#include "qk/kernels/machine.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "qk/train/data/task.hpp"
#include "qk/train/trainer.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

constexpr int kRounds = 21;

// PyTorch's settings. The first two are in float32, as we are.
constexpr std::array<std::pair<const char*, const char*>, 4> kSettings{{{"eager", "float32"},
                                                                        {"compiled", "float32"},
                                                                        {"eager", "bfloat16"},
                                                                        {"compiled", "bfloat16"}}};
// A setting that is this many times slower than another, as bfloat16 is on a CPU that lacks it, is
// timed in the first rounds only.
constexpr double kHopeless = 3;
constexpr std::size_t kLeastRounds = 3;

class Race {
 public:
  Race(const train::Recipe& recipe, const Arguments& arguments) : trainer_(recipe) {
    const train::Shape& shape = recipe.shape;
    std::vector<std::string> model{recipe.text ? "1" : "0"};
    for (const std::size_t size :
         {shape.layers, shape.heads, shape.context, shape.batch, shape.vocabulary})
      model.push_back(std::to_string(size));
    model.insert(model.end(), {format_number(shape.rotary), kPositions.of(recipe.positions)});
    for (std::size_t i = 0; i < kSettings.size() && (i == 0 || peers_[0]); ++i) {
      std::vector<std::string> words = model;
      words.insert(words.end(),
                   {kSettings.at(i).first, kSettings.at(i).second, std::to_string(thread_count())});
      peers_.at(i) = Peer::start(arguments, "train_peer.py", words);
    }
  }

  // Each contender takes an untimed step first, to warm the caches that the others have used.
  double round() {
    peak_.push_back(kernels::measure_fma_peak(0.05));
    step();
    ours_.push_back(step());
    for (std::size_t i = 0; i < kSettings.size(); ++i) {
      if (!peers_.at(i) ||
          (ours_.size() > kLeastRounds && seconds(i) > kHopeless * best(kSettings.size())))
        continue;
      peers_.at(i)->time_once();
      theirs_.at(i).push_back(peers_.at(i)->time_once());
    }
    return ours_.back();
  }

  [[nodiscard]] Row figures() const {
    const double ours = stats::median(ours_);
    const double rate = train::step_operations(trainer_.recipe) / ours / 1e9;
    return {{"ms", 1e3 * ours},
            {"gflops", rate},
            {"peak_gflops", stats::median(peak_)},
            {"peak_share", rate / stats::median(peak_)},
            {"torch_eager_ms", 1e3 * seconds(0)},
            {"torch_compiled_ms", 1e3 * seconds(1)},
            {"torch_eager_bf16_ms", 1e3 * seconds(2)},
            {"torch_compiled_bf16_ms", 1e3 * seconds(3)},
            {"speedup", speedup(2)},
            {"speedup_any_precision", speedup(kSettings.size())}};
  }

  [[nodiscard]] std::string peer_name() const { return peers_[0] ? peers_[0]->name : "none"; }

 private:
  [[nodiscard]] double seconds(std::size_t setting) const {
    return stats::median(theirs_.at(setting));
  }

  // Only the first `count` settings are considered.
  [[nodiscard]] double best(std::size_t count) const {
    double least = kMissing;
    for (std::size_t i = 0; i < count; ++i) least = std::fmin(least, seconds(i));
    return least;
  }

  // Over the best of the first `count` settings. There is none if one of them did not run, since
  // that one may be the best.
  [[nodiscard]] double speedup(std::size_t count) const {
    for (std::size_t i = 0; i < count; ++i) {
      if (!peers_.at(i)) return kMissing;
    }
    return best(count) / stats::median(ours_);
  }

  // A step's time does not depend on its tokens, so the task's stand in for text.
  double step() {
    train::Shape drawn = trainer_.recipe.shape;
    drawn.context += trainer_.recipe.text ? 1 : 0;
    const Stopwatch watch;
    trainer_.step(train::task_batch(drawn, 0, trainer_.optimiser.step));
    return watch.seconds();
  }

  train::Trainer trainer_;
  std::array<std::unique_ptr<Peer>, kSettings.size()> peers_;
  std::array<std::vector<double>, kSettings.size()> theirs_;
  std::vector<double> ours_;
  std::vector<double> peak_;
};

int run(const Arguments& arguments) {
  choose_instruction_set(arguments);
  Table summary;
  for (const train::Recipe& recipe : {train::Recipe{Positions::Ape},
                                      {Positions::Rope},
                                      {Positions::Alibi},
                                      train::text_recipe(Positions::Ape, train::Arm::Free),
                                      train::text_recipe(Positions::Rope, train::Arm::Free)}) {
    const std::string positions = kPositions.of(recipe.positions);
    const auto body = [&, recipe, positions](benchmark::State& state) {
      Race race(recipe, arguments);
      while (state.KeepRunning()) state.SetIterationTime(race.round());
      add_result(state, summary,
                 {{"learns", recipe.text ? "text" : "task"}, {"positions", positions}},
                 race.figures(), race.peer_name());
    };
    register_benchmark((recipe.text ? "train/text-" : "train/") + positions, body)
        ->UseManualTime()
        ->Iterations(kRounds)
        ->Unit(benchmark::kMillisecond);
  }
  run_and_summarise(
      arguments,
      "One training step, of the paper's model on its task and of the language model on text",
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
