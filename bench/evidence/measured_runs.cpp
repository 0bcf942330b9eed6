#include "bench/evidence/measured_runs.hpp"

#include <algorithm>
#include <cmath>

namespace qkspec::bench {

constexpr double kLongRun = 2000;  // steps, by which even arms that never form have parted

MeasuredRuns::MeasuredRuns(Shelf& shelf) : shelf_(shelf) {
  for (const KeyedTable* part : shelf_.newest_first(TableKind::Run)) {
    LossCurve& curve = curves_[part];
    const char* column = loss_column(part->table);
    // A damaged run is refused only when a claim asks for it.
    if (!part->table.has("step") || !part->table.has(column)) continue;
    const std::vector<double>& steps = part->table.column("step").numbers;
    const std::vector<double>& losses = part->table.column(column).numbers;
    for (std::size_t row = 0; row < std::min(steps.size(), losses.size()); ++row) {
      if (!std::isnan(steps[row])) curve[steps[row]] = losses[row];
    }
  }
}

// Arms that share a seed start alike, so such runs are copies only if they agree until formation.
Objection MeasuredRuns::object_as_copy(const KeyedTable& part, const Run& run) const {
  if (part.file.recorded) return {};
  const double formed = train::formation_step(*run.table).value_or(kLongRun);
  Objection objection;
  for (const auto& [other, curve] : curves_) {
    if (other->key == part.key || !are_copies(curves_.at(&part), curve)) continue;
    if (other->key[0] == part.key[0] && other->key[1] != part.key[1])
      fail("{}: {} has the losses of seed {} in {}; a copy is not a new seed, so remove it",
           part.table.source, part.name(), other->key[1], other->table.source);
    if (other->key[1] != part.key[1] || std::min(curve.rbegin()->first, run.last_step()) >= formed)
      objection = fmt::format("it has the losses of {} in {}, and a copy is not another run",
                              other->name(), other->table.source);
  }
  return objection;
}

const MeasuredRuns::BySeed& MeasuredRuns::twins_of(const Recipe& arm) {
  const std::string key = arm_name(arm);
  if (arms_.contains(key)) return arms_[key];
  BySeed found;
  for (const KeyedTable* part : shelf_.newest_first(TableKind::Run)) {
    if (part->key[0] != key) continue;
    const Run run = to_run(*part);
    const Objection other_text = object_to_text(run.recipe, arm);
    found[run.recipe.seed].push_back(
        {part, run, other_text ? other_text : object_as_copy(*part, run)});
  }
  return arms_[key] = found;
}

const Run* MeasuredRuns::first_admitted(std::span<const Twin* const> twins, const RunUse& use) {
  const auto object = [&](const Twin* twin) {
    return twin->objection ? twin->objection : object_to_run(twin->run, use);
  };
  for (std::size_t i = 0; i < twins.size(); ++i) {
    Objection objection = object(twins[i]);
    for (const Twin* next : twins.subspan(i + 1)) {
      if (!objection && !object(next))
        objection = object_to_replacing(twins[i]->run, next->run, use);
    }
    if (shelf_.admits(*twins[i]->part, objection)) return &twins[i]->run;
  }
  return nullptr;
}

std::vector<Run> MeasuredRuns::admitted(const Recipe& arm, const RunUse& use) {
  std::vector<Run> chosen;
  for (const auto& [seed, twins] : twins_of(arm)) {
    if (!use.seeds.has(seed) && !use.seeds.others_too) continue;
    std::vector<const Twin*> order;
    for (const Twin& twin : twins) order.push_back(&twin);
    std::stable_partition(order.begin(), order.end(),
                          [&](const Twin* twin) { return twin->run.file.live == use.prefer_live; });
    if (const Run* run = first_admitted(order, use)) chosen.push_back(*run);
  }
  return chosen;
}

}  // namespace qkspec::bench
