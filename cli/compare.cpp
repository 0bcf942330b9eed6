#include "cli/compare.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "bench/report/comparison_page.hpp"
#include "cli/commands.hpp"
#include "qk/support/contains.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"
#include "qk/train/training.hpp"

namespace qkspec::cli {
namespace {

struct CompareOptions {
  std::optional<std::string> vary{};
  std::optional<std::string> by{};
  std::optional<std::string> baseline{};
  bool dry_run = false;
  bool json = false;
};

Settings settings_of(CompareOptions& o) {
  return {
      {"vary", "OPTION=A,B,...", "train an arm for each of these values of an option of train",
       field::text(o.vary)},
      {"by", "OPTION", "compare the given runs, which differ in this option alone",
       field::text(o.by, train::arm_options())},
      {"baseline", "A",
       "the value that the others are held against (default: the first, or with --by that of the comparison in the folder)",
       field::text(o.baseline)},
      {"dry-run", "",
       "only say how long the training will take, and whether the seeds can decide anything",
       field::on_switch(o.dry_run)},
      {"json", "", "print the result as a JSON object", field::on_switch(o.json)}};
}

// The options of train, with the defaults that a comparison gives them.
std::vector<Option> options_of_arms() {
  train::RunOptions on_task{.recipe = {Positions::Rope}};
  train::RunOptions on_text = train::text_defaults();
  for (train::RunOptions* defaults : {&on_task, &on_text}) {
    defaults->stop_after_formation = 0;
    defaults->last_seed = bench::kComparedSeeds - 1;
  }
  Settings settings = settings_of(on_task);
  for (const char* name : {"positions", "penalty"}) named(settings, name).stated = Stated::Always;
  named(settings, "penalty").help = "{}, as qkspec train --help describes them";
  return listed(with_other_defaults(settings, "with --text", settings_of(on_text)));
}

// Texts and vocabularies are stated without their folders, so that a shared table hides them.
std::string stated_command(const Arguments& shared, const bench::VariedArms& arms) {
  const auto shown = [](const std::string& name, Words words) {
    if (name == "text" || name == "vocabulary")
      std::ranges::transform(words, words.begin(), field::file_name);
    return words;
  };
  std::map<std::string, Words> given;
  for (const auto& [name, words] : shared.values) {
    if (!name.starts_with("save")) given[name] = shown(name, words);
  }
  given["vary"] = {
      fmt::format("{}={}", arms.option, fmt::join(shown(arms.option, arms.values), ","))};
  Settings settings;
  for (auto& [name, words] : given)
    settings.push_back({name, "", "", field::text(words), Stated::Always});
  return "qkspec compare " + flags_of(settings, settings);
}

// Standard output has the JSON alone if that was asked for, and the words then go beside it.
void say(const std::string& lines, bool json) {
  json ? inform(lines.substr(0, lines.find_last_not_of('\n') + 1)) : print(lines);
}

void show_comparison(const bench::ArmComparison& comparison, const std::string& saved, bool json) {
  bench::Document document = bench::comparison_document(comparison);
  say(to_terminal(document += {bench::Paragraph{saved}}), json);
  if (json) print(comparison_json(comparison));
}

// A folder that a comparison wrote keeps its baseline.
std::optional<std::string> saved_baseline(const std::vector<std::variant<Path, Table>>& runs,
                                          const std::string& option) {
  const Path* folder = runs.size() == 1 ? std::get_if<Path>(runs.data()) : nullptr;
  if (folder == nullptr || !std::filesystem::is_regular_file(*folder / "comparison.csv")) return {};
  const Table arms = read_csv(*folder / "comparison.csv");
  if (!arms.has("option") || arms.rows() == 0 || arms.text("option", 0) != option) return {};
  return arms.text("value", 0);
}

std::string folder_name(const Path& folder) { return (folder / "").string(); }

void vary_and_compare(const Arguments& arguments, const Arguments& shared,
                      const CompareOptions& options) {
  if (!arguments.operands.empty())
    fail(
        "'{}' is not used, since --vary trains its own runs; remove it, or compare it with --by. Values go with no spaces: --vary OPTION=A,B",
        arguments.operands[0]);
  const std::string& vary = *options.vary;
  const std::size_t equals = vary.find('=');
  Words values;
  for (std::size_t at = equals; at != std::string::npos;) {
    const std::size_t start = at + 1;
    at = vary.find(',', start);
    values.push_back(vary.substr(start, at - start));
  }
  const PlannedComparison plan =
      plan_comparison(shared, vary.substr(0, equals), values, options.baseline, arguments.output());
  const std::size_t contrasts = values.size() - 1;
  bench::Document words{bench::Paragraph{describe_training(plan.arms, plan.time)},
                        bench::Paragraph{plan.doubt()}};
  if (options.dry_run && plan.doubt().empty())
    words += {bench::Paragraph{fmt::format("There are enough seeds to decide; it takes {} or more.",
                                           bench::least_seeds(contrasts))}};
  say(to_terminal(words) + (options.dry_run ? "" : "\n"), options.json);
  if (options.dry_run) {
    if (options.json)
      print(plan_json(plan.arms, bench::baseline_place(values, options.baseline), plan.time));
    return;
  }
  show_comparison(
      train_and_compare(plan),
      plan.folder
          ? fmt::format("The runs, the table and the charts are in {}; comparison.html shows them.",
                        folder_name(*plan.folder))
          : "Nothing was saved; -o DIR keeps the runs, the table and the charts.",
      options.json);
}

int run_compare(const Arguments& arguments) {
  const auto options = parsed<CompareOptions>(arguments);
  Arguments shared;
  for (const Option& option : listed<train::RunOptions>()) {
    if (arguments.has(option.name)) shared.values[option.name] = arguments.all(option.name);
  }
  if (options.vary.has_value() == options.by.has_value())
    fail(
        "give either --vary OPTION=A,B to train the arms, or RUNS --by OPTION for runs that exist");
  if (options.vary) {
    vary_and_compare(arguments, shared, options);
    return 0;
  }
  if (options.dry_run || !shared.values.empty())
    fail("--{} is for --vary, since --by trains nothing; remove it",
         options.dry_run ? "dry-run" : shared.values.begin()->first);
  std::vector<std::variant<Path, Table>> runs;
  runs.reserve(arguments.operands.size());
  for (const std::string& operand : arguments.operands) runs.emplace_back(Path(operand));
  const auto folder = arguments.output();
  show_comparison(
      compare_runs(runs, *options.by, options.baseline, folder),
      folder ? fmt::format("The table and the charts are in {}; comparison.html shows them.",
                           folder_name(*folder))
             : "",
      options.json);
  return 0;
}

}  // namespace

std::string PlannedComparison::doubt() const {
  return bench::too_few_seeds(arms.seeds(), arms.values.size() - 1);
}

PlannedComparison plan_comparison(const Arguments& shared, const std::string& option,
                                  const Words& values, const std::optional<std::string>& baseline,
                                  const std::optional<Path>& folder) {
  bench::VariedArms arms = bench::vary_arms(shared, bench::arm_option(option, "--vary"), values);
  bench::baseline_place(values, baseline);
  if (const std::size_t others = folder ? require_own_folder(arms, *folder) : 0; others > 0)
    warn(fmt::format("{}: also holds {} runs on other seeds, which are not used", folder->string(),
                     others));
  const bench::TrainingTime time = training_time(arms, folder);
  std::string command = stated_command(shared, arms);
  return {std::move(arms), baseline, folder, time, std::move(command)};
}

bench::ArmComparison train_and_compare(const PlannedComparison& plan) {
  std::optional<FileLock> alone;
  if (plan.folder) {
    alone.emplace(*plan.folder / ".comparison.lock", plan.folder->string());
    require_own_folder(plan.arms, *plan.folder);  // another may have filled it since the plan
    bench::require_room_for_comparison(*plan.folder);
  }
  bench::ArmComparison comparison =
      compare_trained(plan.arms, train_together(plan.arms.runs, plan.folder), plan.baseline);
  if (plan.folder) write_comparison(*plan.folder, comparison, plan.command);
  return comparison;
}

bench::ArmComparison compare_runs(const std::vector<std::variant<Path, Table>>& runs,
                                  const std::string& option,
                                  const std::optional<std::string>& baseline,
                                  const std::optional<Path>& folder) {
  const std::string by = bench::arm_option(option, "--by");
  std::vector<bench::KeyedTable> parts;
  for (const auto& given : runs) {
    const Path* path = std::get_if<Path>(&given);
    std::ranges::move(
        path != nullptr ? bench::read_run_files(*path) : bench::split_table(std::get<Table>(given)),
        std::back_inserter(parts));
  }
  const WarningsOnce once;
  bench::ArmComparison comparison = compare_given(parts, by, baseline);
  if (const auto saved = saved_baseline(runs, by);
      !baseline && saved && contains(comparison.arms, *saved, &bench::ComparedArm::value))
    comparison = compare_given(parts, by, saved);
  if (const std::string doubt =
          bench::too_few_seeds(comparison.seeds(), comparison.contrasts.size());
      !doubt.empty())
    warn(doubt);
  if (!folder) return comparison;
  const FileLock alone(*folder / ".comparison.lock", folder->string());
  bench::require_room_for_comparison(*folder);
  write_comparison(*folder, comparison, "qkspec compare --by " + by);
  return comparison;
}

Command compare_command() {
  std::vector<Option> options = listed<CompareOptions>(options_of_arms());
  options.push_back(
      {"output,o", "DIR",
       "save the runs, the table and the charts here; the same command then resumes"});
  return {"qkspec compare",
          R"(Find out whether a change to training makes induction come sooner or later.

With --vary it trains an arm, which is a set of runs, for each value of one option of train.
With --by it compares RUNS that exist: tables that train wrote, or folders of them.

Runs are paired by seed, and each arm is held against the baseline. The ratio is the geometric
mean of the seeds' ratios of steps. The p is two-sided, from every way to flip the signs of their
logarithms, and Benjamini-Hochberg corrects it over the arms. That alone decides, at 0.05.
A run that never learns induction is never dropped: the ratio is then a bound.)",
          "[RUNS...]",
          0,
          SIZE_MAX,
          options,
          {"--small --positions ape --vary penalty=free,sym -o slowdown",
           "--small --vary rotary=0.25,1,0 --steps 2000 --dry-run",
           "runs --by penalty --baseline free --json"},
          run_compare};
}

}  // namespace qkspec::cli
