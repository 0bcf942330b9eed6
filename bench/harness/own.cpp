// Our own tables as evidence.
#include <algorithm>
#include <cmath>
#include <set>

#include "bench/harness/data.hpp"
#include "bench/harness/shelf.hpp"
#include "bench/harness/source.hpp"
#include "qk/scan/copies.hpp"
#include "qk/scan/scan.hpp"
#include "qk/scan/summary.hpp"
#include "qk/table/cells.hpp"
#include "qk/table/provenance.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

std::string label_of(const Part& part) {
  for (const PaperModel& model : kPaperModels) {
    if (part.key[0] == model.hub_name) return model.label;
  }
  return part.key[0];
}

// The N of a revision "stepN".
std::optional<double> training_step(const Part& part) {
  return part.key[1].starts_with("step") ? parse_number(part.key[1].substr(4), '.') : std::nullopt;
}

bool measured(const Table& table, const std::string& column) {
  return table.has(column) &&
         first_where(table.numbers(column), [](double x) { return !std::isnan(x); });
}

}  // namespace

Model to_model(const Part& part) {
  Table heads = sorted_by(part.table, {"layer", "head"});
  const std::string positions = heads.text("positions", 0);
  if (std::count(kPositions.spellings.begin(), kPositions.spellings.end(), positions) == 0) {
    fail("{}: column 'positions' is '{}'; make it ape, rope or alibi", heads.source, positions);
  }
  const auto count = [&](const char* column) {
    return std::set(heads.numbers(column).begin(), heads.numbers(column).end()).size();
  };
  if (heads.rows() != count("layer") * count("head")) {
    fail("{}: some heads of {} are missing, so it may be cut off; scan the model again",
         heads.source, part.key[0]);
  }
  return {label_of(part),
          heads.text("family", 0),
          kPositions.parse(positions),
          std::move(heads),
          {},
          {},
          {part.file}};
}

namespace {

class OwnTables : public Source {
 public:
  OwnTables(const std::vector<Path>& added, const std::vector<Path>& live) {
    if (const Path record = data_folder() / "record"; std::filesystem::exists(record)) {
      shelve(read_shelf(record, {.name = "", .sha256 = "", .recorded = true}));
    }
    for (const Path& folder : added) {
      const std::vector<Part> parts = read_shelf(folder, {});
      if (parts.empty())
        fail("{}: holds no heads, effects or run table; check --own-tables", folder.string());
      shelve(parts);
    }
    for (const Path& folder : live)
      shelve(read_shelf(folder, {.name = "", .sha256 = "", .live = true}));
    scan::CopyFinder copies;  // checkpoints that were scanned apart first meet here
    for (const Part& part : parts_) {
      if (part.kind == TableKind::Heads && training_step(part))
        copies.add(part.key[0], part.key[1], part.table);
    }
  }

  std::vector<std::string> model_labels() override {
    std::set<std::string> labels;
    for (const Part& part : parts_) {
      if (part.kind == TableKind::Heads) labels.insert(label_of(part));
    }
    return {labels.begin(), labels.end()};
  }

  // The newest scan of the trained model that has the columns.
  std::optional<Model> model(const std::string& label, const std::vector<std::string>& columns,
                             const std::vector<std::string>& any_effects) override {
    for (std::size_t i = parts_.size(); i-- > 0;) {
      const Part* part = &parts_[i];
      if (part->kind != TableKind::Heads || label_of(*part) != label || training_step(*part) ||
          part->key[1] == scan::kUntrained)
        continue;
      Model model = to_model(*part);
      for (const std::string& column : columns) join_effect(model, *part, column, true);
      if (!std::all_of(columns.begin(), columns.end(),
                       [&](const std::string& name) { return measured(model.heads, name); }))
        continue;
      for (const std::string& effect : any_effects) join_effect(model, *part, effect, false);
      if (const Part* composition = find(TableKind::Composition, part->key);
          composition != nullptr) {
        model.composition = composition->table;
        model.files.push_back(composition->file);
      }
      if (const Part* values = find(TableKind::Eigenvalues, part->key);
          values != nullptr && model.heads.has("D_head_z"))
        model.eigenvalues = values->table;  // to draw beside the null
      return model;
    }
    return std::nullopt;
  }

  std::optional<Series> series(const std::string& label) override {
    std::map<double, Model> checkpoints;
    for (const Part& part : parts_) {
      if (part.kind == TableKind::Heads && label_of(part) == label && training_step(part) &&
          measured(part.table, "prev")) {
        checkpoints.insert_or_assign(*training_step(part), to_model(part));
      }
    }
    if (checkpoints.size() < 3) return std::nullopt;
    const Model& last = checkpoints.rbegin()->second;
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

  std::vector<Run> runs(const std::string& arm) override {
    std::vector<Run> runs;
    for (const Part& part : parts_) {
      if (part.kind != TableKind::Run || part.key[0] + ' ' + part.key[1] != arm) continue;
      const Table table = sorted_by(part.table, {"step"});
      const double seed = table.numbers("seed")[0];
      if (part.file.live && !runs.empty()) {
        const auto twin = std::find_if(runs.begin(), runs.end(),
                                       [&](const Run& run) { return run.seed == seed; });
        if (twin != runs.end()) {
          twin->live_twin = table;
          twin->files.push_back(part.file);
          continue;
        }
      }
      runs.push_back(
          {seed, table, part.file.live ? std::optional(table) : std::nullopt, {part.file}});
    }
    return runs;
  }

  std::vector<Untrained> untrained() override {
    const Part* part =
        find(TableKind::Heads, {kPaperModels[0].hub_name, std::string(scan::kUntrained)});
    if (part == nullptr || !measured(part->table, "D_head_null_mean")) return {};
    return {{"Gaussian weights",
             stats::median(complete_column(part->table, "D_head")),
             stats::mean(complete_column(part->table, "D_head_null_mean")),
             {part->file}}};
  }

 private:
  // A live run stands beside its twin, of which it replaces only the formation step.
  void shelve(const std::vector<Part>& parts) {
    for (const Part& part : parts) {
      std::erase_if(parts_, [&](const Part& old) {
        return old.kind == part.kind && old.key == part.key &&
               (part.kind != TableKind::Run || old.file.live == part.file.live);
      });
      parts_.push_back(part);
    }
  }

  [[nodiscard]] const Part* find(TableKind kind, const std::vector<std::string>& key) const {
    const auto found = std::find_if(parts_.begin(), parts_.end(), [&](const Part& part) {
      return part.kind == kind && part.key == key;
    });
    return found == parts_.end() ? nullptr : &*found;
  }

  // Only a sweep over all heads can say where the largest effect falls.
  void join_effect(Model& model, const Part& heads, const std::string& effect, bool whole) const {
    const Part* part = find(TableKind::Effects, {heads.key[0], heads.key[1], effect});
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
    model.files.push_back(part->file);
  }

  std::vector<Part> parts_;
};

}  // namespace

std::unique_ptr<Source> own_tables(const std::vector<Path>& added, const std::vector<Path>& live) {
  return std::make_unique<OwnTables>(added, live);
}

}  // namespace qkspec::bench
