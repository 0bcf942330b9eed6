// Our own tables as evidence. Each request is served by the last table given that is admitted.
#include <algorithm>
#include <map>
#include <set>

#include "bench/evidence/measured_runs.hpp"
#include "bench/evidence/shelf.hpp"
#include "qk/scan/summary.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

bool is_trained_model(const KeyedTable& scan) { return !scan.training_step() && !scan.untrained(); }

// Heads that the effects table lacks have missing values.
void join_effect(ScannedModel& model, const KeyedTable& part) {
  const Table effects = sorted_by(part.table, {"layer", "head"});
  const std::string& effect = part.key[2];
  const auto join = [&](const std::string& name, const std::string& column) {
    std::map<std::pair<double, double>, double> known;
    const std::vector<double>& values = complete_column(effects, column);
    for (size_t row = 0; row < effects.rows(); ++row)
      known[{effects.numbers("layer")[row], effects.numbers("head")[row]}] = values[row];
    std::vector<double> joined(model.heads.rows());
    for (size_t row = 0; row < joined.size(); ++row)
      joined[row] =
          known.try_emplace({model["layer"][row], model["head"][row]}, kMissing).first->second;
    model.heads.set(name, joined);
  };
  join(effect, effect);
  join(effect + "_baseline", scan::column_beside(effects, effect, "baseline"));
  join(effect + "_sequences", scan::column_beside(effects, effect, "sequences"));
  if (effects.has(effect + "_screen")) join(effect + "_screen", effect + "_screen");
  if (!part.corpus.empty()) model.corpus = part.corpus;
  if (model.corpus.empty()) model.corpus = "a substitute";
  model.files.push_back(part.file);
}

class MeasuredTables : public EvidenceTables {
 public:
  explicit MeasuredTables(const TableFolders& folders) : shelf_(folders) {}

  Labels model_labels() override {
    std::set<std::string> labels;
    for (const KeyedTable* scan : shelf_.newest_first(TableKind::Heads))
      labels.insert(scan->label());
    return {labels.begin(), labels.end()};
  }

  std::optional<ScannedModel> model(const std::string& label, const Columns& wanted) override {
    for (const KeyedTable* scan : shelf_.newest_first(TableKind::Heads)) {
      if (scan->label() != label || !is_trained_model(*scan)) continue;
      ScannedModel model = to_model(*scan);
      if (shelf_.admits(*scan, object_to_scan(model)) &&
          shelf_.admits(*scan, object_as_copy(*scan)) && complete(model, *scan, wanted))
        return model;
    }
    return std::nullopt;
  }

  std::optional<Series> series(const std::string& label) override {
    std::map<double, ScannedModel> checkpoints;
    for (const KeyedTable* scan : shelf_.newest_first(TableKind::Heads)) {
      const auto step = scan->training_step();
      if (scan->label() != label || !step || !is_measured(scan->table, "prev")) continue;
      const ScannedModel model = to_model(*scan);
      if (shelf_.admits(*scan, object_to_scan(model))) checkpoints.emplace(*step, model);
    }
    if (checkpoints.size() < 3) return std::nullopt;
    Series series = to_series(label, checkpoints);
    const Objection objection = object_to_series(series);
    for (const KeyedTable* scan : shelf_.newest_first(TableKind::Heads)) {
      if (std::ranges::count(series.files, scan->file) > 0) shelf_.admits(*scan, objection);
    }
    if (objection) return std::nullopt;
    if (const auto gap = early_gap(series))
      shelf_.leave_out(
          fmt::format("the paper's checkpoints of {} between steps {} and {}, which were not given",
                      label, gap->first, gap->second));
    return series.phase_percentile.empty() ? std::nullopt : std::optional(series);
  }

  std::vector<Run> runs(const Recipe& arm, const RunUse& use) override {
    return runs_.admitted(arm, use);
  }

  std::vector<Untrained> untrained() override {
    for (const KeyedTable* scan : shelf_.newest_first(TableKind::Heads)) {
      if (scan->label() == "gpt2" && scan->untrained() &&
          is_measured(scan->table, "D_head_null_mean") &&
          shelf_.admits(*scan, object_to_scan(to_model(*scan))))
        return {{"Gaussian weights",
                 stats::median(complete_column(scan->table, "D_head")),
                 stats::mean(complete_column(scan->table, "D_head_null_mean")),
                 {scan->file}}};
    }
    return {};
  }

  Labels take_left_out() override { return shelf_.take_left_out(); }
  [[nodiscard]] Labels account(const std::vector<InputFile>& used) const override {
    return shelf_.account(used);
  }

 private:
  // Of two names for the same heads, the record's stands, or a planned model's, or else the first
  // one given.
  Objection object_as_copy(const KeyedTable& scan) {
    const auto [known, added] = copies_.try_emplace(&scan);
    if (!added || scan.file.recorded) return known->second;
    const auto standing = [](const KeyedTable* part) {
      return std::tuple(!part->file.recorded, find_model(part->label()) == nullptr, part);
    };
    for (const KeyedTable* other : shelf_.newest_first(TableKind::Heads)) {
      if (other->label() != scan.label() && is_trained_model(*other) &&
          standing(other) < standing(&scan) && are_copies(scan.table, other->table))
        known->second = fmt::format("its heads are those of {}, and a copy is not another model",
                                    other->key[0]);
    }
    return known->second;
  }

  [[nodiscard]] std::vector<const KeyedTable*> beside(const KeyedTable& scan,
                                                      TableKind kind) const {
    std::vector<const KeyedTable*> parts = shelf_.newest_first(kind);
    std::erase_if(parts, [&](const KeyedTable* part) { return !part->of_same_checkpoint(scan); });
    return parts;
  }

  // An ablation of some heads serves only a rule that allows it, and never in a whole one's place.
  void add_effect(ScannedModel& model, const KeyedTable& scan, const std::string& effect,
                  bool whole) {
    std::vector<const KeyedTable*> parts = beside(scan, TableKind::Effects);
    std::erase_if(parts, [&](const KeyedTable* part) { return part->key[2] != effect; });
    const auto is_partial = [&](const KeyedTable* part) {
      return object_to_sweep(part->table, model).has_value();
    };
    whole = whole || !std::ranges::all_of(parts, is_partial);
    for (const KeyedTable* part : parts) {
      if (!shelf_.admits(*part, whole ? object_to_sweep(part->table, model) : Objection()))
        continue;
      if (is_measured(scan.table, effect))
        shelf_.leave_out(
            fmt::format("the column {} of {}, since only a table of effects can replace a sweep",
                        effect, scan.table.source));
      return join_effect(model, *part);
    }
  }

  // Adds what stands in other tables. False if the model then still lacks something required.
  bool complete(ScannedModel& model, const KeyedTable& scan, const Columns& wanted) {
    for (const std::string& column : wanted.required) {
      add_effect(model, scan, column, true);
      if (!is_measured(model.heads, column)) return false;
    }
    for (const std::string& effect : wanted.any_effects) add_effect(model, scan, effect, false);
    if (const auto values = beside(scan, TableKind::Eigenvalues);
        !values.empty() && model.heads.has("D_head_z"))
      model.eigenvalues = values[0]->table;  // to draw beside the null
    if (!wanted.composition) return true;
    for (const KeyedTable* part : beside(scan, TableKind::Composition)) {
      if (!shelf_.admits(*part, object_to_composition(part->table, model))) continue;
      model.composition = part->table;
      model.files.push_back(part->file);
      return true;
    }
    return false;
  }

  Shelf shelf_;
  MeasuredRuns runs_{shelf_};
  std::map<const KeyedTable*, Objection> copies_;
};

}  // namespace

std::unique_ptr<EvidenceTables> measured_tables(const TableFolders& folders) {
  return std::make_unique<MeasuredTables>(folders);
}

}  // namespace qkspec::bench
