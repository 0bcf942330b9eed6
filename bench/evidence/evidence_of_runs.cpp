// The requests for training runs.
#include <algorithm>
#include <numeric>

#include "bench/evidence/evidence.hpp"

namespace qkspec::bench {

std::vector<Run> Evidence::select_runs(Recipe arm, Seeds seeds, RunUse use, bool required) {
  if (kind_ == EvidenceKind::Replay) arm = on_paper_streams(arm);
  if (kind_ != EvidenceKind::Own) seeds = kFirstSeeds;
  ledger.arms.push_back(arm);
  use.seeds = seeds;
  std::vector<Run> found;
  for (const Run& run : tables_->runs(arm, use)) {
    if (run.recipe.seed == seed_left_out) continue;
    ledger.live_runs += run.file.live && std::ranges::count(ledger.inputs, run.file) == 0 ? 1 : 0;
    read({found.emplace_back(run).file});
  }
  name_left_out();
  if (!required) return found;
  account(found.size(), {});
  const std::size_t planned = seeds.last - seeds.first + 1;
  if (found.size() < planned)
    note(fmt::format("some arms have fewer than the planned {} seeds", planned));
  ledger.seeds = std::min(ledger.seeds, found.size());
  ledger.coverage = coverage(ledger.seeds, planned, "seed");
  return found;
}

std::vector<Run> Evidence::runs(const Recipe& arm, Seeds seeds, const RunUse& use) {
  return select_runs(arm, seeds, use);
}

std::vector<Run> Evidence::runs(std::span<const Recipe> arms, Seeds seeds) {
  std::vector<Run> all;
  for (const Recipe& arm : arms) std::ranges::copy(runs(arm, seeds), std::back_inserter(all));
  return all;
}

std::vector<Run> Evidence::runs_if_any(const Recipe& arm, Seeds seeds) {
  return select_runs(arm, seeds, {}, false);
}

std::vector<Run> RunSet::of(const Recipe& arm) const {
  std::vector<Run> runs = all;
  std::erase_if(runs,
                [&](const Run& run) { return run.recipe != with_seed(arm, run.recipe.seed); });
  return runs;
}

RunSet Evidence::text_runs(const Arms& arms, RunUse use) {
  use.interval = kTextInterval;
  RunSet runs{.planned = arms.size() * (kTextSeeds.last - kTextSeeds.first + 1)};
  for (const Recipe& arm : arms)
    std::ranges::transform(select_runs(arm, kTextSeeds, use, false), std::back_inserter(runs.all),
                           on_text_grid);
  account(runs.all.size(), {});
  ledger.coverage = coverage(runs.all.size(), runs.planned, "run");
  return runs;
}

RunSet Evidence::dense_runs(const Recipe& arm) {
  if (kind_ != EvidenceKind::Author) return text_runs({arm}, {.heads = true});
  RunSet runs{.planned = 1};
  if (const auto run = tables_->denser_run()) read({runs.all.emplace_back(*run).file});
  account(runs.all.size(), {});
  ledger.coverage = coverage(runs.all.size(), runs.planned, "run");
  return runs;
}

std::vector<Run> Evidence::authors_runs(const Recipe& arm) {
  std::vector<Run> found = authors_->runs(arm, {});
  for (const Run& run : found) read({run.file});
  return found;
}

std::vector<Run> Evidence::authors_originals(const std::vector<Run>& runs) {
  std::vector<Run> found;
  for (const Run& run : runs) {
    if (const auto original = original_of(run, *authors_))
      read({found.emplace_back(*original).file});
  }
  return found;
}

Formations Evidence::formation(std::span<const Recipe> arms,
                               const std::optional<train::FormationRule>& rule, Seeds seeds) {
  const train::FormationRule chosen = other_rule.value_or(rule.value_or(train::kPaperFormation));
  const RunUse use{.interval = std::gcd(chosen.interval, train::kPaperInterval),
                   .until = chosen,
                   .prefer_live = !rule && !other_rule};
  std::vector<std::vector<Run>> all;
  double latest = 0;
  for (const Recipe& arm : arms) {
    for (const Run& run : all.emplace_back(select_runs(arm, seeds, use)))
      latest = std::max(latest, chosen.step(*run.table).value_or(0));
  }
  Formations result;
  std::size_t total = 0;
  std::size_t unformed = 0;
  for (std::size_t i = 0; i < arms.size(); ++i) {
    Formation& formation = result.emplace_back(Formation{arms[i]});
    for (const Run& run : all[i]) {
      const auto step = chosen.step(*run.table);
      ++total;
      if (!step && run.last_step() < latest) {
        ledger.left_out.push_back(fmt::format("{}, which was stopped at step {}, too early to rank",
                                              run_name(run.recipe), run.last_step()));
        continue;
      }
      formation.seeds.push_back(run.recipe.seed);
      formation.steps.push_back(step.value_or(run.last_step()));
      formation.ranked.push_back(step.value_or(std::numeric_limits<double>::infinity()));
      formation.unformed += step ? 0 : 1;
    }
    unformed += formation.unformed;
  }
  if (unformed > 0) note(fmt::format("{} of {} runs never formed", unformed, total));
  if (ledger.live_runs > 0)
    note(fmt::format("{} of {} runs were trained live", ledger.live_runs, total));
  return result;
}

}  // namespace qkspec::bench
