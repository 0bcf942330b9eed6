#include "qk/train/training.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "qk/support/digest.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"
#include "qk/train/export.hpp"
#include "qk/train/source.hpp"

namespace qkspec::train {
namespace {

using std::size_t;

size_t runs_side_by_side(size_t runs) {
  return 2 * runs > thread_count() ? std::min(runs, thread_count()) : 1;
}

// The rows of a formation.csv that are not about the named tables.
Table other_runs(const Path& path, const std::vector<std::string>& names) {
  if (!std::filesystem::exists(path)) return {};
  Table earlier = read_csv(path);
  schema::fill_unformed_steps(earlier);
  std::vector<size_t> kept;
  for (size_t row = 0; row < earlier.rows(); ++row) {
    if (std::ranges::count(names, earlier.text("table", row)) == 0) kept.push_back(row);
  }
  Table rows;
  rows.append(earlier.select(kept));
  return rows;
}

Row formation_row(const Recipe& recipe, const Table& run, const std::string& name) {
  const std::string loss = loss_column(recipe);
  Row row = label_columns(recipe);
  row.insert(row.end(), {{"formation_step", schema::formation_step(run).value_or(HUGE_VAL)},
                         {"last_step", run.numbers("step").back()},
                         {"last_" + loss, run.numbers(loss).back()},
                         {"table", name}});
  std::ranges::copy(setting_columns(recipe), std::back_inserter(row));
  return row;
}

void require_outputs(const RunOptions& options, const std::optional<Path>& output) {
  Paths outputs = output ? table_paths(*output, "qkspec train") : Paths();
  if (outputs.size() > 1) outputs.push_back(with_suffix(outputs[0], ".state"));
  if (options.save) std::ranges::copy(exported_files(*options.save), std::back_inserter(outputs));
  Paths inputs = options.texts;
  if (options.vocabulary) inputs.push_back(*options.vocabulary);
  require_writable(outputs, inputs);
}

size_t seed_count(const RunOptions& options) {
  return options.last_seed.value_or(options.recipe.seed) - options.recipe.seed + 1;
}

}  // namespace

std::vector<PreparedRun> prepare_seeds(const RunOptions& options, size_t arms) {
  const size_t count = seed_count(options);
  const size_t at_once = runs_side_by_side(arms * count);
  validate(options, at_once);
  std::vector<PreparedRun> runs(count, PreparedRun(options, at_once));
  for (size_t i = 0; i < count; ++i) {
    runs[i].options.recipe.seed += i;
    runs[i].options.last_seed.reset();
  }
  return runs;
}

std::vector<std::string> table_names(const std::vector<PreparedRun>& runs) {
  std::map<std::string, size_t> uses;
  for (const PreparedRun& run : runs) ++uses[file_stem(run.recipe())];
  std::vector<std::string> names;
  for (const PreparedRun& run : runs) {
    const Recipe recipe = run.recipe();
    std::string name = file_stem(recipe);
    if (recipe.text && uses[name] > 1)
      name += fmt::format("_{:.8}", sha256(recipe.text->digest + recipe.text->vocabulary_digest));
    names.push_back(name + ".csv");
  }
  return names;
}

std::vector<TrainedRun> train_together(std::vector<PreparedRun> runs,
                                       const std::optional<Path>& folder) {
  const size_t count = runs.size();
  const std::vector<std::string> names = table_names(runs);
  const auto table_path = [&](size_t i) {
    return folder ? std::optional(*folder / names[i]) : std::nullopt;
  };
  for (size_t i = 0; i < count; ++i) {
    RunOptions& own = runs[i].options;
    if (own.save) *own.save /= Path(names[i]).stem();
    require_outputs(own, table_path(i));
    if (folder) require_own_table(runs[i], *folder / names[i]);
  }
  const Path summary = folder.value_or("") / "formation.csv";
  if (folder) {
    require_writable({summary}, runs.at(0).options.texts);
    other_runs(summary, names);  // so that a foreign file is refused before the work
  }
  std::vector<TrainedRun> trained(count);
  const WarningsOnce once;
  Progress progress(fmt::format("all {} runs", count), static_cast<double>(count));
  share_cores(count, [&](size_t i) {
    trained[i] = train_prepared(runs[i], table_path(i));
    progress.advance(1);
  });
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

void share_cores(size_t runs, const std::function<void(size_t)>& run) {
  if (runs_side_by_side(runs) > 1) return parallel_for(runs, [&](size_t i, size_t) { run(i); });
  for (size_t i = 0; i < runs; ++i) run(i);
}

std::vector<TrainedRun> run_training(const RunOptions& options, const std::optional<Path>& output) {
  if (options.last_seed) return train_together(prepare_seeds(options), output);
  validate(options);
  require_outputs(options, output);
  return {train_prepared(PreparedRun(options), output)};
}

}  // namespace qkspec::train
