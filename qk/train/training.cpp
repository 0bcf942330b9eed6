#include "qk/train/training.hpp"

#include "qk/schema/columns.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"
#include "qk/train/export.hpp"

namespace qkspec::train {
namespace {

using std::size_t;

size_t runs_side_by_side(size_t runs) {
  return 2 * runs > thread_count() ? std::min(runs, thread_count()) : 1;
}

// The rows of a formation.csv that are not about the named tables.
Table other_runs(const Path& path, const std::vector<std::string>& names) {
  if (!std::filesystem::exists(path)) return {};
  const Table earlier = read_csv(path);
  std::vector<size_t> kept;
  for (size_t row = 0; row < earlier.rows(); ++row) {
    if (std::ranges::count(names, earlier.text("table", row)) == 0) kept.push_back(row);
  }
  Table rows;
  rows.append(earlier.select(kept));
  return rows;
}

// The name of a run's table does not say which text it was trained on.
void require_same_text(const Path& table, const Recipe& recipe) {
  if (!recipe.text || !std::filesystem::exists(table)) return;
  const Table earlier = read_csv(table);
  if (earlier.rows() > 0 && recipe_of(earlier, 0).text != recipe.text)
    fail("{}: holds a run on another text or vocabulary; choose another -o, or delete it",
         table.string());
}

Row formation_row(const Recipe& recipe, const Table& run, const std::string& name) {
  const std::string loss = recipe.text ? column::kHeldOutLoss : column::kCePred;
  Row row = label_columns(recipe);
  row.insert(row.end(), {{"formation_step", schema::formation_step(run).value_or(kMissing)},
                         {"last_step", run.numbers("step").back()},
                         {"last_" + loss, run.numbers(loss).back()},
                         {"table", name}});
  std::ranges::copy(setting_columns(recipe), std::back_inserter(row));
  return row;
}

void require_outputs(const RunOptions& options, const std::optional<Path>& output) {
  Paths outputs = output ? table_paths(*output) : Paths();
  if (outputs.size() > 1) outputs.push_back(with_suffix(outputs[0], ".state"));
  if (options.save) std::ranges::copy(exported_files(*options.save), std::back_inserter(outputs));
  Paths inputs = options.texts;
  if (options.vocabulary) inputs.push_back(*options.vocabulary);
  require_writable(outputs, inputs);
}

std::vector<TrainedRun> train_seeds(const RunOptions& options, size_t count,
                                    const std::optional<Path>& folder) {
  std::vector<PreparedRun> runs(count, PreparedRun(options, runs_side_by_side(count)));
  std::vector<std::string> names;
  const auto table_path = [&](size_t i) {
    return folder ? std::optional(*folder / names[i]) : std::nullopt;
  };
  for (size_t i = 0; i < count; ++i) {
    RunOptions& own = runs[i].options;
    own.recipe.seed += i;
    own.last_seed.reset();
    const std::string stem = file_stem(runs[i].recipe());
    names.push_back(stem + ".csv");
    if (options.save) own.save = *options.save / stem;
    require_outputs(own, table_path(i));
    if (folder) require_same_text(*folder / names[i], runs[i].recipe());
  }
  const Path summary = folder.value_or("") / "formation.csv";
  if (folder) {
    require_writable({summary}, options.texts);
    other_runs(summary, names);  // so that a foreign file is refused before the work
  }
  std::vector<TrainedRun> trained(count);
  const WarningsOnce once;
  share_cores(count, [&](size_t i) { trained[i] = train_prepared(runs[i], table_path(i)); });
  if (folder) {
    // Another command may have added its rows meanwhile, or be adding them now.
    const FileLock lock(*folder / ".formation.lock", summary.string());
    Table formation = other_runs(summary, names);
    for (size_t i = 0; i < count; ++i)
      formation.append(formation_row(runs[i].recipe(), trained[i].table, names[i]));
    write_file(summary, to_csv(formation));
  }
  return trained;
}

}  // namespace

void share_cores(size_t runs, const std::function<void(size_t)>& run) {
  if (runs_side_by_side(runs) > 1) return parallel_for(runs, [&](size_t i, size_t) { run(i); });
  for (size_t i = 0; i < runs; ++i) run(i);
}

std::vector<TrainedRun> run_training(const RunOptions& options, const std::optional<Path>& output) {
  const size_t count = options.last_seed.value_or(options.recipe.seed) - options.recipe.seed + 1;
  validate(options, runs_side_by_side(count));
  if (options.last_seed) return train_seeds(options, count, output);
  require_outputs(options, output);
  return {train_prepared(PreparedRun(options), output)};
}

}  // namespace qkspec::train
