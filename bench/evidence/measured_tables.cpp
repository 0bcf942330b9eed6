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
#include "qk/table/cells.hpp"
#include "qk/table/provenance.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

std::string label_of(const KeyedTable& part) { return bench::label_of(part.key[0]); }

// The N of a revision "stepN".
std::optional<double> training_step(const KeyedTable& part) {
  return part.key[1].starts_with("step") ? parse_number(part.key[1].substr(4), '.') : std::nullopt;
}

bool measured(const Table& table, const std::string& column) {
  return table.has(column) &&
         first_where(table.numbers(column), [](double x) { return !std::isnan(x); });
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
      if (part.kind == TableKind::Heads && training_step(part))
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
      if (part->kind != TableKind::Heads || label_of(*part) != label || training_step(*part) ||
          part->key[1] == scan::kUntrained)
        continue;
      ScannedModel model = to_model(*part);
      for (const std::string& column : columns) join_effect(model, *part, column, true);
      if (!std::all_of(columns.begin(), columns.end(),
                       [&](const std::string& name) { return measured(model.heads, name); }))
        continue;
      for (const std::string& effect : wanted.any_effects) join_effect(model, *part, effect, false);
      if (const KeyedTable* composition = find(TableKind::Composition, part->key);
          composition != nullptr) {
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
      if (part.kind == TableKind::Heads && label_of(part) == label && training_step(part) &&
          measured(part.table, "prev")) {
        checkpoints.insert_or_assign(*training_step(part), to_model(part));
      }
    }
    if (checkpoints.size() < 3) return std::nullopt;
    const ScannedModel& last = checkpoints.rbegin()->second;
    complete_column(last.heads, "prev");
    const size_t head = last.ranked_by("prev")[0];
    Series series{label};
    for (const auto& [step, model] : checkpoints) {
      if (model.heads.rows() != last.heads.rows())
        fail("{}: the checkpoints of {} differ in shape; scan them again", model.heads.source,
             label);
      series.step.push_back(step);
      series.prev.push_back(complete_column(model.heads, "prev")[head]);
      series.rope_imag_frac.push_back(complete_column(model.heads, "rope_imag_frac")[head]);
      series.phase_percentile.push_back(model.percentiles("rope_imag_frac")[head]);
      series.icl_score.push_back(complete_column(model.heads, "icl_score")[head]);
      series.median_d_head.push_back(stats::median(complete_column(model.heads, "D_head")));
      series.files.push_back(model.files[0]);
    }
    return series;
  }

  std::vector<Run> runs(const Recipe& arm) override {
    const auto [entry, added] = arms_.try_emplace(arm_name(arm));
    for (const KeyedTable& part : parts_) {
      if (added && part.kind == TableKind::Run && part.key[0] == entry->first)
        entry->second.push_back(to_run(part));
    }
    return entry->second;
  }

  std::vector<Untrained> untrained() override {
    const KeyedTable* part =
        find(TableKind::Heads, {kModels[0].hub_name, std::string(scan::kUntrained)});
    if (part == nullptr || !measured(part->table, "D_head_null_mean")) return {};
    return {{"Gaussian weights",
             stats::median(complete_column(part->table, "D_head")),
             stats::mean(complete_column(part->table, "D_head_null_mean")),
             {part->file}}};
  }

 private:
  // A live run stands beside its twin, of which it replaces only the formation step.
  void add(const std::vector<KeyedTable>& parts) {
    for (const KeyedTable& part : parts) {
      std::erase_if(parts_, [&](const KeyedTable& old) {
        return old.kind == part.kind && old.key == part.key &&
               (part.kind != TableKind::Run || old.file.live == part.file.live);
      });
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
  std::map<std::string, std::vector<Run>> arms_;
};

}  // namespace

std::unique_ptr<EvidenceTables> measured_tables(const TableFolders& folders) {
  return std::make_unique<MeasuredTables>(folders);
}

}  // namespace qkspec::bench
