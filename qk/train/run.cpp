#include "qk/train/run.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "qk/kernels/machine.hpp"
#include "qk/support/interrupt.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/provenance.hpp"
#include "qk/train/data/corpus.hpp"
#include "qk/train/export.hpp"
#include "qk/train/source.hpp"
#include "qk/train/state.hpp"

namespace qkspec::train {
namespace {

using std::size_t;

void thin_head_columns(Table& run, size_t interval) {
  const std::vector<double> steps = run.numbers("step");
  for (Column column : std::vector(run.columns())) {
    if (!column::is_of_head(column.name)) continue;
    for (size_t i = 0; i + 1 < steps.size(); ++i) {
      if (std::fmod(steps[i], static_cast<double>(interval)) != 0) column.numbers[i] = kMissing;
    }
    run.set(column.name, column.numbers);
  }
}

class Run {
 public:
  Run(const PreparedRun& prepared, std::optional<Path> state_path)
      : options_(prepared.options),
        corpus_(prepared.corpus.get()),
        state_path_(std::move(state_path)),
        trainer_(prepared.recipe()),
        source_(corpus_ != nullptr ? text_source(trainer_.recipe, *corpus_)
                                   : task_source(trainer_.recipe)) {
    state_.identity =
        fmt::format("{} --eval-every {}", identity_of(trainer_.recipe), options_.eval_every);
    if (state_path_ && std::filesystem::exists(*state_path_)) resume(load_state(*state_path_));
    if (state_.rows.rows() == 0) state_.rows.append(evaluation());
    if (step() > last_step() && (options_.save || last_step() % options_.eval_every != 0)) {
      fail("{}: is already past step {}, {}; choose another -o", state_path_->string(), last_step(),
           options_.save ? "whose weights it no longer has" : "at which it was not evaluated");
    }
  }

  Table finish() {
    if (options_.save_every) start_series();
    if (step() < last_step()) advance();
    if (options_.save_every) save_model(checkpoint_folder(*options_.save, step()));
    if (options_.save) save_model(*options_.save);
    const std::vector<double>& steps = state_.rows.numbers("step");
    const auto end = std::upper_bound(steps.begin(), steps.end(), static_cast<double>(last_step()));
    std::vector<size_t> kept(static_cast<size_t>(end - steps.begin()));
    std::iota(kept.begin(), kept.end(), 0);
    Table table = state_.rows.select(kept);
    if (last_step() % options_.eval_every != 0) table.append(evaluation());
    if (options_.heads_every) thin_head_columns(table, *options_.heads_every);
    for (const auto& [name, cell] : setting_columns(trainer_.recipe))
      std::visit([&, &column = name](
                     const auto& value) { table.set(column, std::vector(table.rows(), value)); },
                 cell);
    return table;
  }

  [[nodiscard]] Row provenance() const {
    return {{"command", "qkspec " + arguments_of(options_)},
            {"instruction_set", state_.instruction_sets.empty() ? kernels::instruction_set()
                                                                : state_.instruction_sets},
            {"seconds", std::round(state_.seconds)}};
  }

 private:
  [[nodiscard]] size_t step() const { return trainer_.optimiser.step; }

  [[nodiscard]] bool may_end_early() const {
    return options_.stop_after_formation || options_.stop_at_loss;
  }

  // The step at which the rules for ending early are all met, once the evaluations show it.
  [[nodiscard]] std::optional<size_t> early_end() const {
    if (!may_end_early()) return std::nullopt;
    const auto& after = options_.stop_after_formation;
    const auto& loss = options_.stop_at_loss;
    const std::optional<double> formed =
        after ? schema::formation_step(state_.rows, trainer_.recipe.shape.vocabulary) : 0;
    const std::optional<double> reached =
        loss ? schema::FormationRule{{source_.loss_column, schema::Comparison::Below, *loss}}.step(
                   state_.rows)
             : 0;
    if (!formed || !reached) return std::nullopt;
    return std::max(static_cast<size_t>(*formed) + after.value_or(0),
                    static_cast<size_t>(*reached));
  }

  [[nodiscard]] size_t last_step() const {
    return std::min(options_.steps, early_end().value_or(options_.steps));
  }

  void resume(State saved) {
    if (saved.identity != state_.identity) {
      if (saved.finished)  // -o replaces it, as it would any file
        return inform(
            fmt::format("starting at step 0, to replace the finished run with {}", saved.identity));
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
    if (step() < last_step()) inform(fmt::format("resuming {} at step {}", label(), step()));
  }

  [[nodiscard]] std::string label() const { return run_name(trainer_.recipe); }

  Row evaluation() {
    Row row = label_columns(trainer_.recipe);
    row.emplace_back("step", static_cast<double>(step()));
    for (auto& cell : source_.evaluate(trainer_)) row.push_back(std::move(cell));
    return row;
  }

  void advance() {
    const std::string set = kernels::instruction_set();
    if (state_.instruction_sets.find(set) == std::string::npos) {
      state_.instruction_sets += (state_.instruction_sets.empty() ? "" : ", ") + set;
    }
    const DeferredStop until_saved;
    take_steps();
    if (!DeferredStop::requested()) return;
    if (state_path_)
      inform(fmt::format("stopped {} at step {}; the same command resumes it", label(), step()));
    fail("{} was stopped", label());  // the signal waits for the runs on other threads
  }

  void take_steps() {
    Progress progress(label(), static_cast<double>(last_step()), static_cast<double>(step()));
    Stopwatch since_save;
    for (size_t last = last_step(); step() < last;) {
      trainer_.step(source_.batch(step()));
      if (options_.save_every && step() % *options_.save_every == 0)
        save_model(checkpoint_folder(*options_.save, step()));
      if (step() % options_.eval_every == 0) {
        state_.rows.append(evaluation());
        last = last_step();
      }
      const bool end_unknown = may_end_early() && !early_end();
      progress.set_total(end_unknown ? Progress::kUnknown : static_cast<double>(last));
      progress.advance(1,
                       fmt::format("step {}, loss {:.2f}{}", step(),
                                   state_.rows.numbers(source_.loss_column).back(),
                                   end_unknown ? "; the end depends on when the loss falls" : ""));
      state_.finished = step() == last;
      const bool stopped = DeferredStop::requested();
      if (state_.finished || stopped || since_save.seconds() >= options_.seconds_between_saves) {
        state_.seconds += std::exchange(since_save, {}).seconds();
        save();
      }
      if (stopped) return;
    }
  }

  void save_model(const Path& folder) const {
    export_model(folder, trainer_.parameters, corpus_ != nullptr ? &corpus_->vocabulary : nullptr);
  }

  void start_series() const {
    for (size_t at = 0; at < step(); at += *options_.save_every) {
      const Path folder = checkpoint_folder(*options_.save, at);
      if (std::filesystem::exists(folder)) continue;
      warn(fmt::format(
          "{}: cannot be saved, since the run resumes at step {}; for every checkpoint, choose another -o",
          folder.string(), step()));
      break;
    }
    if (step() % *options_.save_every == 0) save_model(checkpoint_folder(*options_.save, step()));
  }

  void save() {
    if (!state_path_) return;
    state_.parameters.assign(trainer_.parameters.values.begin(), trainer_.parameters.values.end());
    state_.optimiser = trainer_.optimiser;
    save_state(*state_path_, state_);
  }

  RunOptions options_;
  const Corpus* corpus_;
  std::optional<Path> state_path_;
  Trainer trainer_;
  Source source_;
  State state_;
};

}  // namespace

TrainedRun train_prepared(const PreparedRun& prepared, const std::optional<Path>& output) {
  const Recipe recipe = prepared.recipe();
  if (prepared.options.save) require_no_other_series(*prepared.options.save, recipe);
  const bool resumable = output && !is_stream(*output);
  Run run(prepared, resumable ? std::optional(with_suffix(*output, ".state")) : std::nullopt);
  Table table = run.finish();
  if (output) save_table(*output, table, run.provenance());
  const auto formed = schema::formation_step(table);
  inform(fmt::format("{}: induction {}formed by step {}", run_name(recipe),
                     formed ? "" : "had not ", formed.value_or(table.numbers("step").back())));
  return {std::move(table), run.provenance()};
}

}  // namespace qkspec::train
