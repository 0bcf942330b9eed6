#include "bench/evidence/evidence.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "bench/plan/jobs.hpp"

namespace qkspec::bench {
namespace {

constexpr std::size_t kLeastHeads = 8;  // fewer leave a partial correlation nothing to work on

// A head whose operator is zero has no measures, and takes no part. Returns how many there were.
std::size_t drop_zero_heads(ScannedModel& model) {
  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < model.heads.rows(); ++row) {
    if (!model.heads.has("rank") || model["rank"][row] != 0) kept.push_back(row);
  }
  const std::size_t dropped = model.heads.rows() - kept.size();
  if (dropped > 0) model.heads = model.heads.select(kept);
  return dropped;
}

}  // namespace

const Formation& Formations::of(const Recipe& arm) const {
  return at(std::ranges::find(*this, arm, &Formation::arm) - begin());
}

bool Formations::all_ranked() const {
  return std::none_of(begin(), end(), [](const Formation& arm) { return arm.steps.empty(); });
}

void Evidence::lack(const std::string& why, bool could_serve) {
  if (lacking()) return;
  ledger.lack = why;
  ledger.could_serve = could_serve;
}

void Evidence::note(const std::string& clause) {
  if (std::ranges::count(ledger.notes, clause) == 0) ledger.notes.push_back(clause);
}

void Evidence::read(const std::vector<InputFile>& files) {
  for (const InputFile& file : files) {
    if (std::ranges::count(ledger.inputs, file) == 0) ledger.inputs.push_back(file);
  }
}

void Evidence::account(std::size_t found, const Labels& missing) {
  if (!missing.empty()) note(fmt::format("not measured: {}", fmt::join(missing, ", ")));
  if (found == 0 || (kind_ == EvidenceKind::Author && !missing.empty())) lack("Not measured");
}

std::vector<ScannedModel> Evidence::gather(const Labels& labels, std::size_t named,
                                           const Columns& wanted) {
  if (wanted.composition && kind_ == EvidenceKind::Author) {
    lack(
        "The author's tables hold no K-composition between heads; it needs weights, and so own "
        "evidence.",
        false);
    return {};
  }
  std::vector<ScannedModel> found;
  Labels missing;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (const PlannedModel* planned = find_model(labels[i])) {
      ledger.tables.push_back(scan_table(*planned));
      for (const Labels& columns : {wanted.required, wanted.any_effects}) {
        for (const std::string& column : columns)
          ledger.tables.push_back(effect_table(*planned, column));
      }
    }
    auto model = tables_->model(labels[i], wanted);
    if (!model || (wanted.composition && model->composition.rows() == 0)) {
      if (i < named) missing.push_back(labels[i]);
      continue;
    }
    if (const std::size_t zeros = drop_zero_heads(*model))
      note(fmt::format("{} zero heads of {} are left out", zeros, model->label));
    for (const std::string& column : wanted.required) complete_column(model->heads, column);
    if (i < named && model->heads.rows() < kLeastHeads) {
      fail("{}: has only {} heads of {}; measure or download it again", model->heads.source,
           model->heads.rows(), labels[i]);
    }
    read(model->files);
    found.push_back(std::move(*model));
  }
  account(found.size(), missing);
  return found;
}

std::vector<ScannedModel> Evidence::models(const Labels& labels, const Columns& wanted) {
  return gather(labels, labels.size(), wanted);
}

ScannedModel Evidence::model(const std::string& label, const Columns& wanted) {
  const std::vector<ScannedModel> found = models({label}, wanted);
  return found.empty() ? ScannedModel{} : found[0];
}

std::vector<ScannedModel> Evidence::every_model(const Labels& named, const Columns& wanted) {
  Labels labels = named;
  for (const std::string& label : tables_->model_labels()) {
    if (std::ranges::count(labels, label) == 0) labels.push_back(label);
  }
  return gather(labels, named.size(), wanted);
}

std::optional<ScannedModel> Evidence::authors_model(const std::string& label) {
  auto model = authors_->model(label, {});
  if (model) read(model->files);
  return model;
}

std::vector<Series> Evidence::series() {
  std::vector<Series> found;
  Labels missing;
  for (const std::string& label : checkpoint_series()) {
    ledger.tables.push_back(scan_table(*find_model(label), "-series"));
    const auto one = tables_->series(label);
    one ? read(found.emplace_back(*one).files) : missing.push_back(label);
  }
  account(found.size(), missing);
  return found;
}

std::vector<Untrained> Evidence::untrained() {
  ledger.tables.push_back(scan_table(*find_model("gpt2"), "-untrained"));
  std::vector<Untrained> found = tables_->untrained();
  for (const Untrained& heads : found) read(heads.files);
  account(found.size(), {});
  return found;
}

std::vector<Run> Evidence::select_runs(const Recipe& arm, bool prefer_live) {
  for (std::size_t seed = 0; seed < kPaperSeeds; ++seed)
    ledger.tables.push_back(run_table(with_seed(arm, seed)));
  std::map<std::uint64_t, Run> by_seed;
  for (const Run& run : tables_->runs(arm)) {
    if (run.recipe.seed != seed_left_out &&
        (!by_seed.contains(run.recipe.seed) || run.file.live == prefer_live))
      by_seed.insert_or_assign(run.recipe.seed, run);
  }
  std::vector<Run> found;
  for (const auto& [seed, run] : by_seed) {
    ledger.live_runs += run.file.live && std::ranges::count(ledger.inputs, run.file) == 0 ? 1 : 0;
    read({found.emplace_back(run).file});
  }
  account(found.size(), {});
  return found;
}

std::vector<Run> Evidence::runs(const Recipe& arm) { return select_runs(arm, false); }

Formations Evidence::formation(std::span<const Recipe> arms,
                               const std::optional<toy::FormationRule>& rule) {
  const toy::FormationRule chosen = other_rule.value_or(rule.value_or(toy::kPaperFormation));
  std::vector<std::vector<Run>> all;
  double latest = 0;
  for (const Recipe& arm : arms) {
    for (const Run& run : all.emplace_back(select_runs(arm, !rule && !other_rule)))
      latest = std::max(latest, chosen.step(*run.table).value_or(0));
  }
  Formations result;
  std::size_t total = 0;
  std::size_t unformed = 0;
  std::size_t cut_short = 0;
  for (std::size_t i = 0; i < arms.size(); ++i) {
    Formation& formation = result.emplace_back(Formation{arms[i]});
    for (const Run& run : all[i]) {
      const auto step = chosen.step(*run.table);
      ++total;
      if (!step && run.last_step() < latest) {
        ++cut_short;
        continue;
      }
      formation.steps.push_back(step.value_or(run.last_step()));
      formation.ranked.push_back(step.value_or(std::numeric_limits<double>::infinity()));
      formation.unformed += step ? 0 : 1;
    }
    unformed += formation.unformed;
  }
  if (unformed > 0) note(fmt::format("{} of {} runs never formed", unformed, total));
  if (cut_short > 0)
    note(fmt::format("{} of {} runs were stopped too early to rank, and are left out", cut_short,
                     total));
  if (ledger.live_runs > 0)
    note(fmt::format("{} of {} runs were trained live", ledger.live_runs, total));
  return result;
}

}  // namespace qkspec::bench
