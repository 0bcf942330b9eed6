#include "qk/train/run.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "qk/kernels/machine.hpp"
#include "qk/support/interrupt.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"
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

[[noreturn]] void refuse_other_run(const Path& table, const std::string& identity) {
  fail("{}: holds another run, with {}; choose another -o, or delete it", table.string(), identity);
}

bool may_end_early(const RunOptions& options) {
  return options.stop_after_formation || options.stop_at_loss;
}

// The step at which the rules for ending early are all met, once the evaluations show it.
std::optional<size_t> early_end(const RunOptions& options, const Table& rows) {
  if (!may_end_early(options)) return std::nullopt;
  const auto& after = options.stop_after_formation;
  const auto& loss = options.stop_at_loss;
  const char* column = loss_column(options.recipe);
  const std::optional<double> formed =
      after ? schema::formation_step(rows, options.recipe.shape.vocabulary) : 0;
  const std::optional<double> reached =
      loss ? schema::FormationRule{{column, schema::Comparison::Below, *loss}}.step(rows) : 0;
  if (!formed || !reached) return std::nullopt;
  return std::max(static_cast<size_t>(*formed) + after.value_or(0), static_cast<size_t>(*reached));
}

size_t end_of_run(const RunOptions& options, const Table& rows) {
  return std::min(options.steps, early_end(options, rows).value_or(options.steps));
}

class Run {
 public:
  Run(const PreparedRun& prepared, std::optional<Path> state_path)
      : options_(prepared.options),
        corpus_(prepared.corpus.get()),
        state_path_(std::move(state_path)),
        state_(state_path_ && std::filesystem::exists(*state_path_) ? load_state(*state_path_)
                                                                    : State()),
        trainer_(prepared.recipe()),
        source_(corpus_ != nullptr ? text_source(trainer_.recipe, *corpus_)
                                   : task_source(trainer_.recipe)) {
    const std::string identity =
        fmt::format("{} --eval-every {}", identity_of(trainer_.recipe), options_.eval_every);
    if (!state_.parameters.empty()) resume(identity);
    state_.identity = identity;
    if (options_.save) require_own_folder(*options_.save, trainer_.recipe, last_step(), step() > 0);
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
    if (options_.save) {
      require_own_folder(*options_.save, trainer_.recipe, step(), true);  // it may have ended early
      save_model(*options_.save);
    }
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
    Row facts{{"command", "qkspec " + arguments_of(options_)},
              {"instruction_set", state_.instruction_sets.empty() ? kernels::instruction_set()
                                                                  : state_.instruction_sets},
              {"seconds", std::round(state_.seconds)}};
    // Its versions learn different vocabularies from one text.
    if (corpus_ != nullptr) facts.emplace_back("sentencepiece", QKSPEC_SENTENCEPIECE);
    return facts;
  }

 private:
  [[nodiscard]] size_t step() const { return trainer_.optimiser.step; }

  [[nodiscard]] size_t last_step() const { return end_of_run(options_, state_.rows); }

  // The weights and the moments move from the state to the trainer.
  void resume(const std::string& identity) {
    if (state_.identity != identity) {
      if (!state_.finished)
        fail("{}: holds an unfinished run with {}; finish that, choose another -o, or delete it",
             state_path_->string(), state_.identity);
      // Whoever deleted a finished run's table, as Snakemake does, has given that run up.
      if (const Path table = Path(*state_path_).replace_extension(); std::filesystem::exists(table))
        refuse_other_run(table, state_.identity);
      std::filesystem::remove(*state_path_);
      state_ = State();
      return;
    }
    if (state_.parameters.size() != trainer_.parameters.values.size()) {
      fail("{}: holds a model of another size; delete it to train from the start",
           state_path_->string());
    }
    std::ranges::copy(state_.parameters, trainer_.parameters.values.begin());
    state_.parameters = std::vector<float>();
    trainer_.optimiser = std::move(state_.optimiser);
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
      const bool end_unknown = may_end_early(options_) && !early_end(options_, state_.rows);
      progress.set_total(end_unknown ? Progress::kUnknown : static_cast<double>(last));
      progress.advance(1,
                       fmt::format("step {}, loss {:.2f}{}", step(),
                                   state_.rows.numbers(loss_column(options_.recipe)).back(),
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
    export_model(folder, trainer_.parameters, corpus_ != nullptr ? &corpus_->vocabulary : nullptr,
                 step());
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

  void save() const {
    if (state_path_)
      save_state(*state_path_, state_, trainer_.parameters.values, trainer_.optimiser);
  }

  RunOptions options_;
  const Corpus* corpus_;
  std::optional<Path> state_path_;
  State state_;  // it is read before the trainer takes its memory
  Trainer trainer_;
  Source source_;
};

}  // namespace

std::optional<Table> read_run_table(const Path& path) {
  if (!std::filesystem::is_regular_file(path) ||
      !MappedFile(path).bytes().starts_with("positions,arm,seed,step,"))
    return std::nullopt;
  return read_csv(path);
}

void require_own_table(const PreparedRun& run, const Path& path) {
  const std::optional<Table> earlier = read_run_table(path);
  if (!earlier || earlier->rows() == 0) return;
  if (const std::string owner = identity_of(recipe_of(*earlier, 0));
      owner != identity_of(canonical(run.recipe())))
    refuse_other_run(path, owner);
  if (std::filesystem::exists(with_suffix(path, ".state"))) return;  // which keeps every row
  const std::vector<double>& steps = earlier->numbers("step");
  if (steps.back() > static_cast<double>(end_of_run(run.options, *earlier)))
    fail(
        "{}: holds this run as far as step {}, and would lose rows; choose another -o, or delete it",
        path.string(), steps.back());
  if (std::any_of(steps.begin(), steps.end() - 1, [&](double step) {
        return std::fmod(step, static_cast<double>(run.options.eval_every)) != 0;
      }))
    fail(
        "{}: holds this run with another --eval-every, and would lose rows; choose another -o, or delete it",
        path.string());
}

TrainedRun train_prepared(const PreparedRun& prepared, const std::optional<Path>& output) {
  const Recipe recipe = prepared.recipe();
  std::optional<Path> state;
  std::optional<OutputLock> table_lock;
  std::optional<OutputLock> folder_lock;
  if (output && !is_stream(*output)) {
    table_lock.emplace(*output);
    state = with_suffix(*output, ".state");
    require_own_table(prepared, *output);
  }
  if (const auto& folder = prepared.options.save) {
    std::filesystem::create_directories(*folder);
    folder_lock.emplace(*folder);
  }
  Run run(prepared, state);
  Table table = run.finish();
  if (output) save_table(*output, table, run.provenance());
  const auto formed = schema::formation_step(table);
  if (loss_shows_induction(recipe))
    inform(fmt::format("{}: induction {}formed by step {}", run_name(recipe),
                       formed ? "" : "had not ", formed.value_or(table.numbers("step").back())));
  return {std::move(table), run.provenance()};
}

}  // namespace qkspec::train
