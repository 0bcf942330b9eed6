// Our own tables as evidence.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "bench/evidence/paper.hpp"
#include "bench/evidence/table_files.hpp"
#include "bench/evidence/tables.hpp"
#include "qk/scan/repeated_weights.hpp"
#include "qk/scan/scan.hpp"
#include "qk/scan/summary.hpp"
#include "qk/table/provenance.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

std::string label_of(const KeyedTable& part) { return bench::label_of(part.key[0]); }

// Two seeds cannot agree by chance in more than a few different losses.
bool are_copies(const Run& a, const Run& b) {
  const size_t rows = std::min(a.table->rows(), b.table->rows());
  const std::vector<double>& losses = a["ce_pred"];
  return a.recipe.seed != b.recipe.seed &&
         std::equal(losses.data(), losses.data() + rows, b["ce_pred"].data()) &&
         std::set(losses.data(), losses.data() + rows).size() > 3;
}

class MeasuredTables : public EvidenceTables {
 public:
  explicit MeasuredTables(const TableFolders& folders) {
    if (const Path record = data_folder() / "record";
        folders.record && std::filesystem::exists(record))
      add(read_table_folder(record, {.name = "", .sha256 = "", .recorded = true}));
    for (const std::string& folder : folders.users) {
      const std::vector<KeyedTable> parts = read_table_folder(folder, {});
      if (parts.empty())
        fail("{}: holds no heads, effects or run table; check --own-tables", folder);
      add(parts);
    }
    for (const std::string& folder : folders.live)
      add(read_table_folder(folder, {.name = "", .sha256 = "", .live = true}));
    scan::RepeatedWeights copies;  // checkpoints that were scanned apart first meet here
    for (const KeyedTable& part : parts_) {
      if (part.kind == TableKind::Heads && part.training_step())
        copies.add(part.key[0], part.key[1], part.table);
    }
  }

  std::vector<std::string> model_labels() override {
    std::set<std::string> labels;
    for (const KeyedTable& part : parts_) {
      if (part.kind == TableKind::Heads) labels.insert(label_of(part));
    }
    return {labels.begin(), labels.end()};
  }

  // The newest scan of the trained model that has the columns.
  std::optional<ScannedModel> model(const std::string& label, const Columns& wanted) override {
    const Labels& columns = wanted.required;
    for (std::size_t i = parts_.size(); i-- > 0;) {
      const KeyedTable* part = &parts_[i];
      if (part->kind != TableKind::Heads || label_of(*part) != label || part->training_step() ||
          part->key[1] == scan::kUntrained)
        continue;
      ScannedModel model = to_model(*part);
      for (const std::string& column : columns) join_effect(model, *part, column, true);
      if (!std::all_of(columns.begin(), columns.end(),
                       [&](const std::string& name) { return is_measured(model.heads, name); }))
        continue;
      for (const std::string& effect : wanted.any_effects) join_effect(model, *part, effect, false);
      if (const KeyedTable* composition = find(TableKind::Composition, part->key);
          composition != nullptr) {
        complete_column(composition->table, "k_composition");
        model.composition = composition->table;
        model.files.push_back(composition->file);
      }
      if (const KeyedTable* values = find(TableKind::Eigenvalues, part->key);
          values != nullptr && model.heads.has("D_head_z"))
        model.eigenvalues = values->table;  // to draw beside the null
      return model;
    }
    return std::nullopt;
  }

  std::optional<Series> series(const std::string& label) override {
    std::map<double, ScannedModel> checkpoints;
    for (const KeyedTable& part : parts_) {
      if (part.kind == TableKind::Heads && label_of(part) == label && part.training_step() &&
          is_measured(part.table, "prev")) {
        checkpoints.insert_or_assign(*part.training_step(), to_model(part));
      }
    }
    if (checkpoints.size() < 3) return std::nullopt;
    Series series = to_series(label, checkpoints);
    return series.phase_percentile.empty() ? std::nullopt : std::optional(series);
  }

  std::vector<Run> runs(const Recipe& arm) override {
    const auto [entry, added] = arms_.try_emplace(arm_name(arm));
    for (const KeyedTable& part : parts_) {
      if (!added || part.kind != TableKind::Run || part.key[0] != entry->first) continue;
      const Run run = to_run(part);
      for (const Run& other : entry->second) {
        if (are_copies(run, other))
          fail(
              "{}: {} has the very losses of seed {} in {}; a copy is not a new seed, so remove it",
              part.table.source, part.name(), other.recipe.seed, other.table->source);
      }
      entry->second.push_back(run);
    }
    return entry->second;
  }

  std::vector<Untrained> untrained() override {
    const KeyedTable* part =
        find(TableKind::Heads, {kModels[0].hub_name, std::string(scan::kUntrained)});
    if (part == nullptr || !is_measured(part->table, "D_head_null_mean")) return {};
    return {{"Gaussian weights",
             stats::median(complete_column(part->table, "D_head")),
             stats::mean(complete_column(part->table, "D_head_null_mean")),
             {part->file}}};
  }

  [[nodiscard]] Labels account(const std::vector<InputFile>& used) const override {
    Labels lines = replacements_;
    for (const KeyedTable& part : parts_) {
      const bool only_drawn =
          part.kind == TableKind::Eigenvalues || part.kind == TableKind::Formation;
      if (part.file.recorded || part.file.live || only_drawn ||
          std::ranges::count(used, part.file) > 0)
        continue;
      lines.push_back(fmt::format("{}: no verdict used {}, since {}.", part.table.source,
                                  part.name(), why_unused(part)));
    }
    return lines;
  }

 private:
  [[nodiscard]] std::string why_unused(const KeyedTable& part) const {
    if (part.kind == TableKind::Run) return "no claim that ran asks for that arm and seed";
    if (part.kind != TableKind::Heads) {
      return find(TableKind::Heads, {part.key[0], part.key[1]}) == nullptr
                 ? "there is no scan of that model at that revision"
                 : "no claim that ran asks for it, or it does not cover every head";
    }
    for (const char* column : {"D_head", "prev"}) {
      if (!is_measured(part.table, column)) return fmt::format("it has no values of {}", column);
    }
    return part.training_step()
               ? "only series of three or more checkpoints of Pythia-160m and -410m are judged"
               : "no claim that ran can use that model, or a later scan of it was used";
  }

  // A live run stands beside its twin, of which it replaces only the formation step.
  void add(const std::vector<KeyedTable>& parts) {
    for (const KeyedTable& part : parts) {
      const auto twin = std::ranges::find_if(parts_, [&](const KeyedTable& old) {
        return old.kind == part.kind && old.key == part.key &&
               (part.kind != TableKind::Run || old.file.live == part.file.live);
      });
      if (twin != parts_.end() && !part.file.live && twin->file.sha256 != part.file.sha256)
        replacements_.push_back(
            fmt::format("{} replaces {} in {}.", part.table.source, part.name(),
                        twin->file.recorded ? "the record" : twin->table.source));
      if (twin != parts_.end()) parts_.erase(twin);
      parts_.push_back(part);
    }
  }

  [[nodiscard]] const KeyedTable* find(TableKind kind, const std::vector<std::string>& key) const {
    const auto found = std::find_if(parts_.begin(), parts_.end(), [&](const KeyedTable& part) {
      return part.kind == kind && part.key == key;
    });
    return found == parts_.end() ? nullptr : &*found;
  }

  // Only a sweep over all heads can say where the largest effect falls.
  void join_effect(ScannedModel& model, const KeyedTable& heads, const std::string& effect,
                   bool whole) const {
    const KeyedTable* part = find(TableKind::Effects, {heads.key[0], heads.key[1], effect});
    if (part == nullptr) return;
    const Table table = sorted_by(part->table, {"layer", "head"});
    if (whole &&
        (table.numbers("layer") != model["layer"] || table.numbers("head") != model["head"]))
      return;
    const auto join = [&](const std::string& name, const std::string& column) {
      std::map<std::pair<double, double>, double> known;
      const std::vector<double>& values = complete_column(table, column);
      for (size_t row = 0; row < table.rows(); ++row)
        known[{table.numbers("layer")[row], table.numbers("head")[row]}] = values[row];
      std::vector<double> joined(model.heads.rows());
      for (size_t row = 0; row < joined.size(); ++row)
        joined[row] =
            known.try_emplace({model["layer"][row], model["head"][row]}, kMissing).first->second;
      model.heads.set(name, joined);
    };
    join(effect, effect);
    join(effect + "_baseline", scan::column_beside(table, effect, "baseline"));
    join(effect + "_sequences", scan::column_beside(table, effect, "sequences"));
    if (table.has(effect + "_screen")) join(effect + "_screen", effect + "_screen");
    const auto provenance = read_provenance(table.source);
    if (provenance && provenance->has("corpus")) model.corpus = provenance->text("corpus", 0);
    if (model.corpus.empty()) model.corpus = "a substitute";
    model.files.push_back(part->file);
  }

  std::vector<KeyedTable> parts_;
  Labels replacements_;
  std::map<std::string, std::vector<Run>> arms_;
};

}  // namespace

std::unique_ptr<EvidenceTables> measured_tables(const TableFolders& folders) {
  return std::make_unique<MeasuredTables>(folders);
}

}  // namespace qkspec::bench
