#include "bench/plan/jobs.hpp"

#include <algorithm>

#include "qk/options/settings.hpp"
#include "qk/scan/ablate.hpp"
#include "qk/scan/checkpoints.hpp"
#include "qk/support/contains.hpp"
#include "qk/train/trainer.hpp"

namespace qkspec::bench {
namespace {

using forward::Removal;

// Core-seconds: of a scan and of a sweep for each million parameters, and of a training step.
constexpr double kScanCost = 1;
constexpr double kOneProbeCost = 0.015;
constexpr double kSweepCost = 10;
constexpr double kStepCost = 0.2;
constexpr double kTextStepCost = 0.15;
constexpr double kLargestSmallSweep = 1000;  // million parameters, for --models small

// A job that reads the model. Jobs go in the order of the list of models.
Job model_job(const std::string& label, Part part, const std::string& folder,
              const std::string& ending, double cost) {
  const Labels all = planned_models();
  const auto place = std::ranges::find(all, label);
  if (place == all.end()) fail("needs the model '{}'; add it to bench/plan/models.hpp", label);
  const PlannedModel& model = *find_planned(label);
  return {fmt::format("{}/{}{}.csv", folder, Path(model.hub_name).filename().string(), ending),
          scan::ScanOptions{{model.hub_name}, {model.revision}},
          cost * model.parameters,
          model.hub_name,
          model.download,
          part,
          model.set,
          {static_cast<std::size_t>(place - all.begin()), 1}};
}

Job ablation_job(const std::string& label, const std::string& effect, const std::string& head) {
  Job job = model_job(label, head.empty() ? Part::Sweeps : Part::Ablations, "effects", "-" + effect,
                      head.empty() ? kSweepCost : kScanCost);
  const PlannedModel& model = *find_planned(label);
  scan::AblateOptions options = scan::options_for_effect(effect);
  if (options.removal == Removal::Phase && model.positions != Positions::Rope)
    fail("needs {} of {}, which has no rotary phase to remove", effect, label);
  options.models = {model.hub_name};
  options.revisions = {model.revision};
  if (!head.empty()) options.heads = scan::parse_groups(head, "its head");
  job.options = options;
  if (model.parameters > kLargestSmallSweep) job.set = ModelSet::Paper;
  return job;
}

void add(Jobs& jobs, const Scans& need) {
  for (const std::string& label : need.models) {
    auto& options = std::get<scan::ScanOptions>(
        jobs.emplace_back(model_job(label, Part::Scans, "heads", "", kScanCost)).options);
    options.null_draws = need.null_draws;
    options.composition.emplace();
    if (!need.composition.empty())
      options.composition = scan::parse_heads(need.composition, "its composition");
  }
}

void add(Jobs& jobs, const EveryScan& need) { add(jobs, Scans{need.models}); }

void add(Jobs& jobs, const OneProbe& need) {
  for (const std::string& label : need.models) {
    Job& job = jobs.emplace_back(model_job(label, Part::Scans, "probes", "", kOneProbeCost));
    auto& options = std::get<scan::ScanOptions>(job.options);
    options.quick = true;
    options.sequences = 1;
  }
}

void add(Jobs& jobs, const UntrainedHeads& need) {
  Job& job = jobs.emplace_back(model_job(need.model, Part::Scans, "heads", "-untrained", 0.16));
  auto& options = std::get<scan::ScanOptions>(job.options);
  options.untrained = true;
  options.null_draws = need.null_draws;
  job.turn[1] = 0;
}

void add(Jobs& jobs, const Sweeps& need) {
  for (const std::string& label : need.models) jobs.push_back(ablation_job(label, need.effect, ""));
}

void add(Jobs& jobs, const OneHead& need) {
  jobs.push_back(ablation_job(need.model, need.effect, need.head));
}

void add(Jobs& jobs, const Checkpoints& need) {
  Labels revisions{"step0"};
  for (int step = 1; step <= 512; step *= 2) revisions.push_back(fmt::format("step{}", step));
  for (const int thousands : {1, 2, 4, 8, 16, 32, 48, 64, 96, 128, 143})
    revisions.push_back(fmt::format("step{}000", thousands));
  const auto count = static_cast<double>(revisions.size());
  for (const std::string& label : need.models) {
    Job& job = jobs.emplace_back(
        model_job(label, Part::Series, "heads", "-series", count * 0.75 * kScanCost));
    if (!job.model.starts_with("EleutherAI/pythia-"))
      fail("needs the checkpoints of {}, and only Pythia's are known", label);
    auto& options = std::get<scan::ScanOptions>(job.options);
    options.revisions = revisions;
    options.composition.emplace();
    job.model = label + "'s checkpoints, one at a time";
    job.download *= count;
    job.set = ModelSet::Both;
  }
}

// The grid goes a seed at a time, so that its arms stay level if the work is stopped. The replay
// goes an arm at a time. Of the controls, the placebo comes first and the tied arm next.
void place_run(Job& job, const Recipe& arm, std::uint64_t seed) {
  const auto replayed = std::ranges::find(kGrid, arm, on_paper_streams);
  if (contains(kGrid, arm)) {
    job.part = Part::Runs;
    job.turn = {0, seed};
  } else if (replayed != kGrid.end()) {
    job.part = Part::Replay;
    job.turn = {static_cast<std::size_t>(replayed - kGrid.begin()), seed};
  } else {
    job.part = Part::Controls;
    job.turn = {arm.arm == train::Arm::Placebo ? 0U : arm.arm == train::Arm::Tied ? 1U : 2U, seed};
  }
}

void require_trainable(const Recipe& arm) {
  if (arm.arm == train::Arm::Imag && arm.positions != Positions::Rope)
    fail("needs runs of {}, which has no rotary phase to ban", arm_name(arm));
}

void add(Jobs& jobs, const Runs& need) {
  for (const Recipe& arm : need.arms) {
    require_trainable(arm);
    if (arm.text) fail("needs {} among the runs of the paper's task; use TextRuns", arm_name(arm));
    for (std::uint64_t seed = need.seeds.first; seed <= need.seeds.last; ++seed) {
      train::RunOptions options{.recipe = with_seed(arm, seed), .eval_every = kFineInterval};
      // At the paper's settings, the record has every head at every evaluation of the first five
      // seeds, and one run of full length. It thins the others to stay small.
      const bool in_detail = arm.variant == train::Variant{} && kFirstSeeds.has(seed);
      if (!in_detail) options.heads_every = schema::kPaperInterval;
      if (!in_detail || seed != 0) {
        options.stop_after_formation = need.until.steps_after_formation;
        options.stop_at_loss = need.until.loss;
      }
      place_run(jobs.emplace_back(run_job(options)), arm, seed);
    }
  }
}

// The arms that more questions read go first, and those that may never form go last.
std::size_t text_turn(const Recipe& arm) {
  if (arm.arm == train::Arm::Free) return arm.positions == Positions::Rope ? 0 : 1;
  if (arm.arm != train::Arm::Sym) return 2;
  return arm.variant.denominator == train::Denominator::Live ? 3 : 4;
}

void add(Jobs& jobs, const TextRuns& need) {
  constexpr std::size_t kSparseHeads = 500;  // steps, which keeps the 25 tables within 4 MB
  for (const Recipe& arm : need.arms) {
    require_trainable(arm);
    if (!arm.text || arm.text != train::text_recipe(arm.positions, arm.arm).text)
      fail("needs {} on a text that nothing fetches; start from text_recipe", arm_name(arm));
    train::RunOptions options = train::text_defaults();
    options.texts = {arm.text->name};
    options.vocabulary = "text-vocabulary.model";
    options.steps = arm.arm == train::Arm::Free ? kTextFreeSteps : kTextLongestSteps;
    if (arm.arm != train::Arm::Free) {
      options.stop_after_formation = kSettlingSteps;
      options.heads_every = kSparseHeads;
    }
    for (std::uint64_t seed = kTextSeeds.first; seed <= kTextSeeds.last; ++seed) {
      options.recipe = with_seed(arm, seed);
      jobs.push_back({.table = "text/" + file_stem(options.recipe) + ".csv",
                      .options = options,
                      .core_seconds = training_cost(options),
                      .part = Part::Text,
                      .turn = {text_turn(arm), seed}});
    }
  }
}

}  // namespace

Runs replays(Arms arms, Until until, const RunReading& reading) {
  std::ranges::transform(arms, arms.begin(), on_paper_streams);
  return {arms, kFirstSeeds, until, reading};
}

bool is_replay(const Need& need) {
  const Runs* runs = std::get_if<Runs>(&need);
  return runs != nullptr && std::ranges::all_of(runs->arms, [](const Recipe& arm) {
           return contains(kGrid, arm, on_paper_streams);
         });
}

std::string Job::arguments() const {
  return std::visit([](const auto& chosen) { return arguments_of(chosen); }, options);
}

std::string Job::runnable() const {
  if (part != Part::Text) return arguments();
  const auto with_folders = [](train::RunOptions& run) {
    Settings settings = settings_of(run);
    named(settings, "text").field = field::text(run.texts);
    named(settings, "vocabulary").field = field::text(run.vocabulary);
    return settings;
  };
  train::RunOptions run = std::get<train::RunOptions>(options);
  train::RunOptions defaults = train::text_defaults();
  return "train " + flags_of(with_folders(run), with_folders(defaults));
}

Jobs jobs_of(const Need& need) {
  Jobs jobs;
  std::visit([&](const auto& chosen) { add(jobs, chosen); }, need);
  if (jobs.empty()) fail("has a need that names no model, no arm or no seed");
  return jobs;
}

double training_cost(const train::RunOptions& options) {
  const bool on_text = options.recipe.text.has_value();
  const double formation = on_text ? 7000 : has_penalty(options.recipe.arm) ? 1600 : 800;
  // A model without positions may well never form.
  const bool whole = (!options.stop_after_formation && !options.stop_at_loss) ||
                     options.recipe.positions == Positions::None;
  const auto most = static_cast<double>(options.steps);
  const auto after = static_cast<double>(options.stop_after_formation.value_or(0));
  Recipe usual = options.recipe;
  usual.shape = train::defaults_for(usual).shape;
  const double size = usual == options.recipe
                          ? 1
                          : train::step_operations(options.recipe) / train::step_operations(usual);
  return (whole ? most : std::min(most, formation + after)) * size *
         (on_text ? kTextStepCost : kStepCost);
}

Job run_job(const train::RunOptions& options) {
  return {"runs/" + file_stem(options.recipe) + ".csv", options, training_cost(options)};
}

}  // namespace qkspec::bench
