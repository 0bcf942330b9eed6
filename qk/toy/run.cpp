#include "qk/toy/run.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "qk/kernels/machine.hpp"
#include "qk/support/interrupt.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/provenance.hpp"
#include "qk/toy/evaluate.hpp"
#include "qk/toy/state.hpp"

namespace qkspec::toy {
namespace {

using std::size_t;

std::string identity(const RunOptions& options) {
  return fmt::format("--positions {} --penalty {} --seed {} --eval-every {}",
                     kPositions.of(options.positions), kArms.of(options.arm), options.seed,
                     options.eval_every);
}

void validate(const RunOptions& options) {
  if (options.eval_every == 0) fail("--eval-every must be at least 1");
  if (options.arm == Arm::Imag && options.positions != Positions::Rope) {
    fail(
        "--penalty imag bans the rotary phase, which only --positions rope has; choose rope or "
        "another penalty");
  }
}

class Run {
 public:
  Run(const RunOptions& options, std::optional<Path> state_path)
      : options_(options),
        state_path_(std::move(state_path)),
        trainer_(options.positions, options.arm, options.seed) {
    state_.identity = identity(options);
    if (state_path_ && std::filesystem::exists(*state_path_)) resume(load_state(*state_path_));
    if (state_.rows.rows() == 0) state_.rows.append(evaluation());
    if (step() > last_step() && last_step() % options.eval_every != 0) {
      fail("{}: is already past step {}, at which it was not evaluated; choose another -o",
           state_path_->string(), last_step());
    }
  }

  Table finish() {
    if (step() < last_step()) advance();
    const std::vector<double>& steps = state_.rows.numbers("step");
    const auto end = std::upper_bound(steps.begin(), steps.end(), static_cast<double>(last_step()));
    std::vector<size_t> kept(static_cast<size_t>(end - steps.begin()));
    std::iota(kept.begin(), kept.end(), 0);
    Table table = state_.rows.select(kept);
    if (last_step() % options_.eval_every != 0) table.append(evaluation());
    return table;
  }

  [[nodiscard]] Row provenance() const {
    const auto& stop = options_.stop_after_formation;
    return {{"command", fmt::format("qkspec train {} --steps {}{}", state_.identity, options_.steps,
                                    stop ? fmt::format(" --stop-after-formation {}", *stop) : "")},
            {"instruction_set", state_.instruction_sets.empty() ? kernels::instruction_set()
                                                                : state_.instruction_sets},
            {"seconds", std::round(state_.seconds)}};
  }

 private:
  [[nodiscard]] size_t step() const { return trainer_.optimiser.step; }

  [[nodiscard]] size_t last_step() const {
    const auto formed = formation_step(state_.rows);
    if (!formed || !options_.stop_after_formation) return options_.steps;
    return std::min(options_.steps, *formed + *options_.stop_after_formation);
  }

  void resume(State saved) {
    if (saved.identity != state_.identity) {
      if (saved.finished) return;  // -o replaces a finished run, as it would any file
      fail("{}: holds an unfinished run with {}; finish that, choose another -o, or delete it",
           state_path_->string(), saved.identity);
    }
    if (saved.parameters.size() != trainer_.parameters.values.size()) {
      fail("{}: holds a model of another size; delete it to train from the start",
           state_path_->string());
    }
    state_ = std::move(saved);
    std::copy(state_.parameters.begin(), state_.parameters.end(),
              trainer_.parameters.values.begin());
    trainer_.optimiser = state_.optimiser;
    if (step() < last_step()) fmt::print(stderr, "resuming {} at step {}\n", label(), step());
  }

  [[nodiscard]] std::string label() const {
    return fmt::format("{} {} seed {}", kPositions.of(options_.positions), kArms.of(options_.arm),
                       options_.seed);
  }

  Row evaluation() {
    Row row{{"positions", kPositions.of(options_.positions)},
            {"arm", kArms.of(options_.arm)},
            {"seed", static_cast<double>(options_.seed)},
            {"step", static_cast<double>(step())}};
    for (auto& cell : evaluate(trainer_, evaluation_batch_)) row.push_back(std::move(cell));
    return row;
  }

  void advance() {
    const std::string set = kernels::instruction_set();
    if (state_.instruction_sets.find(set) == std::string::npos) {
      state_.instruction_sets += (state_.instruction_sets.empty() ? "" : ", ") + set;
    }
    const DeferredStop until_saved;
    take_steps();
    if (state_path_ && DeferredStop::requested())
      fmt::print(stderr, "stopped {} at step {}; the same command resumes it\n", label(), step());
  }

  void take_steps() {
    Progress progress(label(), static_cast<double>(last_step()), static_cast<double>(step()));
    Stopwatch since_save;
    for (size_t last = last_step(); step() < last;) {
      trainer_.step(training_batch(options_.seed, step()));
      if (step() % options_.eval_every == 0) {
        state_.rows.append(evaluation());
        last = last_step();
        progress.set_total(static_cast<double>(last));
      }
      const bool may_end_early = options_.stop_after_formation && last == options_.steps;
      progress.advance(
          1, fmt::format("step {}, ce_pred {:.2f}{}", step(), state_.rows.numbers("ce_pred").back(),
                         may_end_early ? "; ends early on formation" : ""));
      state_.finished = step() == last;
      const bool stopped = DeferredStop::requested();
      if (state_.finished || stopped || since_save.seconds() >= options_.seconds_between_saves) {
        state_.seconds += std::exchange(since_save, {}).seconds();
        save();
      }
      if (stopped) return;
    }
  }

  void save() {
    if (!state_path_) return;
    state_.parameters.assign(trainer_.parameters.values.begin(), trainer_.parameters.values.end());
    state_.optimiser = trainer_.optimiser;
    save_state(*state_path_, state_);
  }

  RunOptions options_;
  std::optional<Path> state_path_;
  Trainer trainer_;
  State state_;
  Batch evaluation_batch_ = evaluation_batch();
};

}  // namespace

std::optional<size_t> formation_step(const Table& run, size_t interval) {
  const std::vector<double>& steps = run.numbers("step");
  const std::vector<double>& losses = run.numbers("ce_pred");
  for (size_t i = 0; i < run.rows(); ++i) {
    if (losses[i] < kFormationLoss && std::fmod(steps[i], static_cast<double>(interval)) == 0) {
      return static_cast<size_t>(steps[i]);
    }
  }
  return std::nullopt;
}

Table train(const RunOptions& options, const std::optional<Path>& output) {
  validate(options);
  if (output) require_writable(*output);
  const bool resumable = output && !std::filesystem::is_other(*output);
  Run run(options, resumable ? std::optional(with_suffix(*output, ".state")) : std::nullopt);
  Table table = run.finish();
  if (output) save_table(*output, table, run.provenance());
  return table;
}

}  // namespace qkspec::toy
