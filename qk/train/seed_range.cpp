#include "qk/train/seed_range.hpp"

#include "qk/support/outputs.hpp"
#include "qk/support/parallel.hpp"
#include "qk/table/csv.hpp"

namespace qkspec::train {

void share_cores(std::size_t runs, const std::function<void(std::size_t)>& run) {
  if (2 * runs > thread_count())
    return parallel_for(runs, [&](std::size_t i, std::size_t) { run(i); });
  for (std::size_t i = 0; i < runs; ++i) run(i);
}

Table train_seeds(const RunOptions& options, std::uint64_t last_seed,
                  const std::optional<Path>& folder) {
  std::vector<RunOptions> runs(last_seed - options.recipe.seed + 1, options);
  std::vector<std::string> names;
  for (RunOptions& run : runs) {
    run.recipe.seed += names.size();
    names.push_back(file_stem(run.recipe) + ".csv");
    if (options.save) run.save = *options.save / file_stem(run.recipe);
    const auto table = folder ? std::optional(*folder / names.back()) : std::nullopt;
    require_writable(files_of_run(run, table), {});
  }
  Table formation;
  if (folder) require_writable(*folder / "formation.csv");
  if (folder && std::filesystem::exists(*folder / "formation.csv")) {
    const Table earlier = read_csv(*folder / "formation.csv");
    std::vector<std::size_t> kept;
    for (std::size_t row = 0; row < earlier.rows(); ++row) {
      if (std::ranges::count(names, earlier.text("table", row)) == 0) kept.push_back(row);
    }
    formation.append(earlier.select(kept));
  }
  std::vector<Table> tables(runs.size());
  share_cores(runs.size(), [&](std::size_t i) {
    tables[i] = train_run(runs[i], folder ? std::optional(*folder / names[i]) : std::nullopt);
  });
  Table all;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Recipe& recipe = runs[i].recipe;
    Row row{{"positions", kPositions.of(recipe.positions)},
            {"arm", kArms.of(recipe.arm)},
            {"seed", static_cast<double>(recipe.seed)},
            {"formation_step", FormationRule().step(tables[i]).value_or(kMissing)},
            {"last_step", tables[i].numbers("step").back()},
            {"last_ce_pred", tables[i].numbers("ce_pred").back()},
            {"table", names[i]}};
    std::ranges::copy(columns_of(recipe.variant), std::back_inserter(row));
    formation.append(row);
    all.append(tables[i]);
  }
  if (folder) write_file(*folder / "formation.csv", to_csv(formation));
  return all;
}

}  // namespace qkspec::train
