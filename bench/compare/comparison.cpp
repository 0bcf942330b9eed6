#include "bench/compare/comparison.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "qk/support/contains.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"
#include "qk/train/training.hpp"

namespace qkspec::bench {
namespace {

// A run, and the --steps that it was given if that is known.
struct LimitedRun {
  Run run;
  std::optional<double> limit;
};
// An arm's runs, by seed.
using SeededRuns = std::map<std::uint64_t, LimitedRun>;

const Run& first_run(const SeededRuns& arm) { return arm.begin()->second.run; }

std::optional<double> number_at_start(std::string_view text, bool whole_text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool valid = error == std::errc() && (!whole_text || end == text.data() + text.size());
  return valid ? std::optional(number) : std::nullopt;
}

// A table in memory has no provenance beside it, and may have the command in a column.
std::optional<double> stated_limit(const KeyedTable& part) {
  const Table& provenance = part.provenance.has("command") ? part.provenance : *part.table;
  constexpr std::string_view kFlag = " --steps ";
  const std::string command = provenance.has("command") ? provenance.text("command", 0) : "";
  const std::size_t at = command.rfind(kFlag);
  if (at == std::string::npos) return std::nullopt;
  return number_at_start(std::string_view(command).substr(at + kFlag.size()), false);
}

// Whether the run has every evaluation on this grid from the start. Its last may come early.
bool is_evaluated_every(const Run& run, double interval) {
  double due = 0;
  for (const double step : run["step"]) {
    if (due == 0 && step == 0) continue;
    due += interval;
    if (step != due && (step != run.last_step() || step > due)) return false;
  }
  return true;
}

double first_evaluation(const Run& run) { return run["step"].at(run["step"][0] == 0 ? 1 : 0); }

// A run that is looked at less often would seem to form later.
double shared_interval(const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    const double end = schema::formation_step(*run.table).value_or(run.last_step());
    if (end <= 0)
      fail("{}: {} {} at step 0, and a ratio needs a later step; train it again from the start",
           run.table->source, run_name(run.recipe),
           schema::formation_step(*run.table) ? "has already formed" : "ends");
  }
  const Run& longest =
      *std::ranges::max_element(runs, {}, [](const Run& run) { return run.table->rows(); });
  const double interval = first_evaluation(longest);
  for (const Run& run : runs) {
    if (is_evaluated_every(run, interval)) continue;
    fail(
        "{}: is not evaluated every {} steps from the start{}; give whole tables, of runs that have the same --eval-every",
        run.table->source, interval,
        &run == &longest ? "" : ", as " + longest.table->source + " is");
  }
  return interval;
}

// A table that has no provenance does not say how far a run that formed could have gone. It is
// taken to have had the limit of its arm's runs that never formed, unless it formed later than
// that.
ComparedArm compared_arm(const std::string& value, const SeededRuns& seeded) {
  std::vector<Run> runs;
  for (const auto& [seed, limited] : seeded) runs.push_back(limited.run);
  ComparedArm arm{value, formations_of(runs).at(0)};
  double usual = 0;
  for (const auto& [seed, step, formed] : arm.formation.runs)
    usual = std::max(usual, formed ? 0 : step);
  for (const auto& [seed, step, formed] : arm.formation.runs) {
    const LimitedRun& own = seeded.at(seed);
    const double limit = own.limit.value_or(step <= usual ? usual : HUGE_VAL);
    arm.limits.push_back(formed ? std::max(limit, own.run.last_step()) : step);
  }
  return arm;
}

ArmComparison compare_arms(const std::string& option, const Labels& values,
                           const std::vector<SeededRuns>& arms,
                           const std::optional<std::string>& baseline) {
  const std::size_t first = baseline_place(values, baseline);
  std::vector<std::size_t> order{first};
  for (std::size_t i = 0; i < arms.size(); ++i) {
    if (i != first) order.push_back(i);
  }
  ArmComparison comparison{option};
  for (const std::size_t i : order) {
    comparison.arms.push_back(compared_arm(values[i], arms[i]));
    for (const auto& [seed, limited] : arms[i]) comparison.runs.push_back(limited.run);
  }
  comparison.interval = shared_interval(comparison.runs);
  comparison.contrasts = contrasts_of(comparison.arms);
  return comparison;
}

void require_one_difference(const Run& one, const Run& other, const std::string& option) {
  const std::string& source = other.table->source;
  if (one.recipe.text.has_value() != other.recipe.text.has_value())
    fail("{}: and {} are not both on text, so their steps cannot be compared; keep one kind",
         source, one.table->source);
  Labels names = train::differences(one.recipe, other.recipe);
  // No positions at all is also RoPE that rotates nothing.
  const bool rope_and_none = contains(names, "positions") && contains(names, "rotary");
  if (rope_and_none && (option == "positions" || option == "rotary"))
    std::erase(names, option == "rotary" ? "positions" : "rotary");
  std::erase(names, option);
  if (names.empty()) return;
  const auto values = shown_values({one.recipe, other.recipe}, names[0]);
  fail("{}: has {} {}, and {} has {}; give only runs that differ in {} alone", source, names[0],
       values[1].value_or(""), one.table->source, values[0].value_or(""), option);
}

void require_same_seeds(const SeededRuns& arm, const SeededRuns& other, const std::string& name) {
  for (const auto& [seed, limited] : arm) {
    if (!other.contains(seed))
      fail(
          "{}: has seed {}, which no run with {} has; train that run too, since runs are paired by seed",
          limited.run.table->source, seed, name);
  }
}

// A formation.csv only repeats the runs' own tables, and does not say how often they were
// evaluated.
void name_what_is_unused(const std::vector<KeyedTable>& parts,
                         const std::vector<SeededRuns>& arms) {
  const WarningsOnce once;
  for (const KeyedTable& part : parts) {
    if (part.kind != TableKind::Run && part.kind != TableKind::Formation)
      warn(part.table->source + ": is not used, since it holds no training run");
    for (std::size_t row = 0; part.kind == TableKind::Formation && row < part.table->rows();
         ++row) {
      const Recipe listed = train::recipe_of(*part.table, row);
      if (std::ranges::none_of(arms, [&](const SeededRuns& arm) {
            return arm.contains(listed.seed) && arm.at(listed.seed).run.recipe == listed;
          }))
        warn(fmt::format("{}: lists {}, which is not compared, since its own table was not given",
                         part.table->source, run_name(listed)));
    }
  }
}

// Whether it is the provenance or the state of a table that is there.
bool goes_with_table(const Path& path) {
  return (path.extension() == ".json" || path.extension() == ".state") &&
         std::filesystem::exists(Path(path).replace_extension());
}

// Slow runs are the last to finish, so to go on without them would favour their arm.
void require_finished(const Path& path) {
  if (path.extension() == ".state" && !goes_with_table(path))
    fail("{}: is a run that has not finished; repeat its command to finish it, or delete it",
         path.string());
}

// Empty if the file is no table of runs.
std::vector<Run> runs_in_file(const Path& path) {
  std::vector<Run> runs;
  if (const auto table = path.extension() == ".csv" ? train::read_run_table(path) : std::nullopt) {
    for (const KeyedTable& part : split_table(*table)) runs.push_back(to_run(part));
  }
  return runs;
}

}  // namespace

std::vector<std::optional<std::string>> shown_values(const Arms& arms, const std::string& option) {
  std::vector<std::optional<std::string>> values;
  for (const Recipe& arm : arms) {
    std::optional<std::string> value = train::value_of(arm, option);
    const auto looks_alike = [&](const Recipe& other) {
      return train::value_of(other, option) == value &&
             contains(train::differences(arm, other), option);
    };
    if (value && arm.text && std::ranges::any_of(arms, looks_alike))
      *value += fmt::format(" ({:.6})",
                            option == "text" ? arm.text->digest : arm.text->vocabulary_digest);
    values.push_back(value);
  }
  return values;
}

std::size_t baseline_place(const Labels& values, const std::optional<std::string>& baseline) {
  if (!baseline) return 0;
  const auto number = number_at_start(*baseline, true);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] == *baseline || (number && number == number_at_start(values[i], true))) return i;
  }
  fail("--baseline is '{}', which no arm has; choose from {}", *baseline, fmt::join(values, ", "));
}

std::vector<KeyedTable> read_run_files(const Path& path) {
  if (std::filesystem::is_directory(path)) {
    for (const Path& file : std::filesystem::recursive_directory_iterator(path))
      require_finished(file);
    return read_table_folder(path, Origin::Given);
  }
  require_finished(path);
  if (goes_with_table(path)) return {};  // as a shell's runs/ape_* names them
  return read_table_file(path, path, Origin::Given);
}

ArmComparison compare_given(const std::vector<KeyedTable>& parts, const std::string& option,
                            const std::optional<std::string>& baseline) {
  Arms recipes;
  std::vector<SeededRuns> arms;
  for (const KeyedTable& part : parts) {
    if (part.kind != TableKind::Run) continue;
    const Run run = to_run(part);
    if (!train::loss_shows_induction(run.recipe))
      fail(
          "{0}: has under {1} symbols, so its loss can fall without induction; train with --vocabulary {1} or more",
          run.table->source, schema::kPaperSymbols);
    const auto place = static_cast<std::size_t>(
        std::ranges::find(recipes, with_seed(run.recipe, 0)) - recipes.begin());
    if (place == arms.size()) {
      for (const SeededRuns& arm : arms) require_one_difference(first_run(arm), run, option);
      recipes.push_back(with_seed(run.recipe, 0));
      arms.emplace_back();
    }
    const auto [held, added] =
        arms[place].emplace(run.recipe.seed, LimitedRun{run, stated_limit(part)});
    if (added) continue;
    const Table& first = *held->second.run.table;
    if (to_csv(first) != to_csv(*run.table))
      fail("{}: and {} both hold {}; keep one of them", run.table->source, first.source,
           run_name(run.recipe));
    warn(fmt::format("{}: has {} a second time, and it counts once", run.table->source,
                     run_name(run.recipe)));
  }
  if (arms.empty())
    fail("no training run was given; name the runs' own tables, or the folder that train wrote");
  if (arms.size() == 1)
    fail("{}: every run is of its arm, {}, so none differs in {}; add the runs of another arm",
         first_run(arms[0]).table->source, arm_name(recipes[0]), option);
  Labels values;
  for (const auto& value : shown_values(recipes, option)) values.push_back(value.value_or(""));
  for (std::size_t i = 1; i < arms.size(); ++i) {
    require_same_seeds(arms[0], arms[i], option + ' ' + values[i]);
    require_same_seeds(arms[i], arms[0], option + ' ' + values[0]);
  }
  name_what_is_unused(parts, arms);
  return compare_arms(option, values, arms, baseline);
}

std::size_t require_own_folder(const VariedArms& arms, const Path& folder) {
  if (!std::filesystem::is_directory(folder)) return 0;
  const Labels names = train::table_names(arms.runs);
  Arms planned;
  for (const train::PreparedRun& run : arms.runs) planned.push_back(run.recipe());
  const auto interval = static_cast<double>(arms.runs[0].options.eval_every);
  std::size_t other_seeds = 0;
  const std::filesystem::directory_iterator listing(folder);
  for (const Path& path : std::set<Path>(begin(listing), end(listing))) {
    for (const Run& run : runs_in_file(path)) {
      const auto place =
          static_cast<std::size_t>(std::ranges::find(planned, run.recipe) - planned.begin());
      if (!contains(planned, with_seed(run.recipe, planned[0].seed)) ||
          (place < names.size() && names[place] != path.filename().string()))
        fail("{}: is no run of this comparison; choose another -o, or move it", path.string());
      if (!is_evaluated_every(run, interval))
        fail("{}: was trained with another --eval-every than {}; choose another -o, or move it",
             path.string(), interval);
      if (place < names.size()) train::require_own_table(arms.runs[place], path);
      other_seeds += place == names.size() ? 1 : 0;
    }
  }
  return other_seeds;
}

ArmComparison compare_trained(const VariedArms& arms, std::vector<train::TrainedRun> trained,
                              const std::optional<std::string>& baseline) {
  std::vector<SeededRuns> seeded(arms.values.size());
  for (std::size_t i = 0; i < trained.size(); ++i) {
    const Recipe recipe = arms.runs.at(i).recipe();
    const Run run{recipe, std::make_shared<Table>(std::move(trained[i].table)), {}};
    seeded[i % seeded.size()].emplace(
        recipe.seed, LimitedRun{run, static_cast<double>(arms.runs[i].options.steps)});
  }
  return compare_arms(arms.option, arms.values, seeded, baseline);
}

}  // namespace qkspec::bench
