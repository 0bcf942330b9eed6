#include "bench/plan/jobs.hpp"

#include <algorithm>

#include "qk/scan/checkpoints.hpp"

namespace qkspec::bench {
namespace {

using forward::Removal;
using scan::Loss;

constexpr const PlannedModel& kGpt2 = kModels[0];

// Core-seconds: of a scan and of a sweep for each million parameters, and of a training step.
constexpr double kScanCost = 1;
constexpr double kSweepCost = 10;
constexpr double kStepCost = 0.2;

std::string file_name(const PlannedModel& model) { return Path(model.hub_name).filename(); }

// GPT-2 also gets the null, and is scanned untrained too.
void add_scans(Jobs& jobs, const PlannedModel& model) {
  scan::ScanOptions options{{model.hub_name}, {model.revision}};
  if (&model == &kGpt2) {
    options.null_draws = 300;
    scan::ScanOptions untrained = options;
    untrained.untrained = true;
    jobs.push_back(
        {scan_table(model, "-untrained"), untrained, 20, model.hub_name, model.download});
  }
  options.composition.emplace();
  if (*model.composition != '\0') options.composition = scan::parse_heads(model.composition, "");
  jobs.push_back(
      {scan_table(model), options, kScanCost * model.parameters, model.hub_name, model.download});
}

void add_series(Jobs& jobs, const PlannedModel& model) {
  scan::ScanOptions options{.models = {model.hub_name}, .revisions = {"step0"}};
  options.composition.emplace();
  for (int step = 1; step <= 512; step *= 2)
    options.revisions.push_back(fmt::format("step{}", step));
  for (const int thousands : {1, 2, 4, 8, 16, 32, 48, 64, 96, 128, 143})
    options.revisions.push_back(fmt::format("step{}000", thousands));
  const auto count = static_cast<double>(options.revisions.size());
  jobs.push_back({scan_table(model, "-series"), options,
                  count * 0.75 * kScanCost * model.parameters,
                  file_name(model) + "'s checkpoints, one at a time", count * model.download});
}

void add_ablation(Jobs& jobs, const PlannedModel& model, const std::string& effect, Removal removal,
                  std::optional<Loss> loss = {}, const char* head = nullptr) {
  const auto heads =
      head != nullptr ? scan::parse_groups(head, "") : std::vector<forward::HeadGroup>();
  jobs.push_back({effect_table(model, effect),
                  scan::AblateOptions{{model.hub_name}, removal, {model.revision}, heads, loss},
                  (heads.empty() ? kSweepCost : kScanCost) * model.parameters, model.hub_name,
                  model.download});
}

void add_sweeps(Jobs& jobs, ModelSet set) {
  add_ablation(jobs, kGpt2, "dICL_sym", Removal::Antisymmetric, Loss::Induction);
  add_ablation(jobs, kGpt2, "dCE_sym", Removal::Antisymmetric, Loss::Corpus);
  add_ablation(jobs, kGpt2, "dCE_anti", Removal::Symmetric);
  for (const PlannedModel& model : kModels) {
    if (model.in(set) && model.positions == Positions::Rope &&
        (set == ModelSet::Paper || model.parameters < 1000))
      add_ablation(jobs, model, "dInd_rope", Removal::Phase);
  }
}

void add_run(Jobs& jobs, const train::RunOptions& options) {
  const double formation = has_penalty(options.recipe.arm) ? 1600 : 800;
  const bool whole = !options.stop_after_formation && !options.stop_at_loss;
  const double steps =
      whole ? train::kPaperSteps
            : formation + static_cast<double>(options.stop_after_formation.value_or(0));
  jobs.push_back({run_table(options.recipe), options, kStepCost * steps});
}

void add_arms(Jobs& jobs, const std::vector<Recipe>& arms, Seeds seeds, bool full) {
  for (std::uint64_t seed = seeds.first; seed <= seeds.last; ++seed) {
    for (const Recipe& arm : arms) {
      train::RunOptions options{.recipe = with_seed(arm, seed), .eval_every = kFineInterval};
      // Of these, seed 0 runs for all 6,000 steps. The others are thinned to keep the record small.
      const bool first = arm.variant == train::Variant{} && kFirstSeeds.has(seed);
      if (!first) options.heads_every = train::kPaperInterval;
      if (!full && arm.variant == kUnbiased) {
        options.stop_at_loss = kSolvedLoss;
      } else if (!full && !(first && seed == 0)) {
        options.stop_after_formation = kSettlingSteps;
        // `rerouting` asks how the grid's runs end, so none of them may stop while it is unsolved.
        options.stop_at_loss = std::ranges::count(kGrid, arm) > 0 ? kSolvedLoss : kSharpLoss;
      }
      add_run(jobs, options);
    }
  }
}

void add_part(Jobs& jobs, Part part, const Selection& selection) {
  switch (part) {
    case Part::Scans:
      for (const PlannedModel& model : kModels) {
        if (model.in(selection.models)) add_scans(jobs, model);
      }
      for (const PlannedModel& model : kEncoders) {
        if (model.in(selection.models)) add_scans(jobs, model);
      }
      return;
    case Part::Ablations:  // of the two heads that the paper names, which a sweep has too
      if (std::ranges::count(selection.parts, Part::Sweeps) > 0) return;
      add_ablation(jobs, kGpt2, "dICL_sym", Removal::Antisymmetric, Loss::Induction, "5.1");
      return add_ablation(jobs, *find_model("pythia-410m"), "dInd_rope", Removal::Phase, {}, "5.2");
    case Part::Sweeps:
      return add_sweeps(jobs, selection.models);
    case Part::Series:
      for (const std::string& label : checkpoint_series()) add_series(jobs, *find_model(label));
      return;
    case Part::Runs:
      return add_arms(jobs, {kGrid.begin(), kGrid.end()}, kAllSeeds, selection.full);
    case Part::Replay:
      for (const Recipe& arm : kGrid)
        add_arms(jobs, {on_paper_streams(arm)}, kFirstSeeds, selection.full);
      return;
    case Part::Controls:
      for (const train::Arm control : {train::Arm::Placebo, train::Arm::Tied})
        add_arms(jobs, {{Positions::Ape, control}, {Positions::Rope, control}}, kFirstSeeds,
                 selection.full);
      return add_arms(jobs, {kAlibiFree, kApeSymLive, kRopeImagUnbiased, kRopeFreeUnbiased},
                      kFirstSeeds, selection.full);
    case Part::Live:  // what make reproduce measures
      add_scans(jobs, kGpt2);
      for (const Recipe& arm : {kApeSym, kApeFree})
        add_run(jobs, {.recipe = on_paper_streams(arm), .stop_after_formation = 0});
  }
}

}  // namespace

std::string Job::arguments() const {
  return std::visit([](const auto& chosen) { return arguments_of(chosen); }, options);
}

Jobs plan(const Selection& selection) {
  std::vector<Part> parts = selection.parts;
  if (parts.empty()) {
    parts = {Part::Scans, Part::Sweeps};
    const bool paper = selection.models == ModelSet::Paper;
    if (selection.tables || paper) parts.push_back(Part::Series);
    if (selection.tables || !paper)
      parts.insert(parts.end(), {Part::Runs, Part::Replay, Part::Controls});
  }
  Jobs all;
  for (const Part part : parts) add_part(all, part, selection);
  Jobs jobs;
  for (const Job& job : all) {
    if (std::ranges::count(jobs, job.table, &Job::table) == 0 &&
        (!selection.tables || std::ranges::count(*selection.tables, job.table) > 0))
      jobs.push_back(job);
  }
  return jobs;
}

std::string scan_table(const PlannedModel& model, std::string_view suffix) {
  return fmt::format("heads/{}{}.csv", file_name(model), suffix);
}

std::string effect_table(const PlannedModel& model, const std::string& effect) {
  return fmt::format("effects/{}-{}.csv", file_name(model), effect);
}

std::string run_table(const Recipe& recipe) { return "runs/" + file_stem(recipe) + ".csv"; }

}  // namespace qkspec::bench
