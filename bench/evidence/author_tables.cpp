// The author's tables (Li Hengyu, CC BY 4.0), put into our form as they are read.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "bench/evidence/author_files.hpp"
#include "bench/evidence/denser_run.hpp"
#include "bench/evidence/tables.hpp"
#include "qk/table/parquet.hpp"

namespace qkspec::bench {
namespace {

using Json = nlohmann::json;
using std::size_t;

// The author's tables have no twins that could serve in their place.
void require_admitted(const Table& table, const Objection& objection) {
  if (objection)
    fail("{}: cannot be judged, since {}; download it again", table.source, *objection);
}

struct Loaded {
  Table table;
  InputFile file;
};

// The author keeps each per-head measure as JSON text, in which Python wrote a bare NaN.
Json per_head(const Table& table, const std::string& column, size_t row) {
  std::string text = table.text(column, row);
  for (size_t at = 0; (at = text.find("NaN", at)) != std::string::npos;)
    text.replace(at, 3, "null");
  Json json = Json::parse(text, nullptr, false);
  if (!json.is_array() || json.size() != train::kPaperShape.all_heads()) {
    fail("{}: column '{}' is not a list of {} heads in data row {}; download the table again",
         table.source, column, train::kPaperShape.all_heads(), row + 1);
  }
  return json;
}

double number(const Json& value, const std::string& pointer) {
  const Json::json_pointer path(pointer);
  return value.contains(path) && value[path].is_number() ? value[path].get<double>() : kMissing;
}

Table to_run_table(const Table& source) {
  Table run(source.source);
  for (size_t row = 0; row < source.rows(); ++row) {
    Row cells;
    for (const char* name : {"step", "ce_pred", "ce_unpred", "prev_best", "ind_best", "penalty"}) {
      // An arm without a penalty may have the column empty, and then untyped.
      const bool absent = std::string_view(name) == "penalty" && source.text(name, row).empty();
      cells.emplace_back(name, absent ? kMissing : source.numbers(name)[row]);
    }
    const Json prev = per_head(source, "prev_all", row);
    const Json ind = per_head(source, "ind_all", row);
    const Json kernels = per_head(source, "kernels", row);
    const Json weights = per_head(source, "wm", row);
    for (size_t head = 0; head < train::kPaperShape.all_heads(); ++head) {
      const std::string suffix =
          fmt::format("_{}_{}", head / train::kPaperShape.heads, head % train::kPaperShape.heads);
      cells.emplace_back("prev" + suffix, number(prev[head], ""));
      cells.emplace_back("ind" + suffix, number(ind[head], ""));
      for (const std::string measure : {"dir_frac", "D_head", "rope_imag_frac"}) {
        cells.emplace_back(measure + suffix, number(weights[head], "/" + measure));
      }
      for (size_t back = 0; back < kKernelOffsets; ++back) {
        cells.emplace_back(fmt::format("kernel_back{}{}", back, suffix),
                           number(kernels[head], fmt::format("/{}", kKernelOffsets - 1 - back)));
      }
    }
    run.append(cells);
  }
  complete_column(run, "ce_pred");
  return run;
}

class AuthorTables : public EvidenceTables {
 public:
  AuthorTables(std::optional<Path> folder, bool allow_unpinned)
      : files_(std::move(folder), allow_unpinned) {}

  std::vector<std::string> model_labels() override { return seven_models(); }

  std::optional<ScannedModel> model(const std::string& label, const Columns& /*wanted*/) override {
    const auto loaded = load(label + "_head_full.parquet");
    if (!loaded) return std::nullopt;
    const PlannedModel& paper = *find_model(label);
    ScannedModel model{
        label, paper.family, paper.positions, sorted_by(loaded->table, {"layer", "head"}),
        {},    {},           {loaded->file}};
    require_admitted(model.heads, object_to_scan(model));
    return model;
  }

  std::optional<Series> series(const std::string& label) override {
    const auto analysis_file = load(label + "_ckpt_analysis.parquet");
    const auto summary_file = load(label + "_ckpt_summary.parquet");
    if (!analysis_file || !summary_file) return std::nullopt;
    const Table analysis = sorted_by(analysis_file->table, {"step"});
    const Table summary = sorted_by(summary_file->table, {"step"});
    if (analysis.numbers("step") != summary.numbers("step")) {
      fail("{}: its steps are not those of {}; download both again", analysis.source,
           summary.source);
    }
    Series series{.label = label,
                  .step = analysis.numbers("step"),
                  .prev = complete_column(analysis, "prev_beh"),
                  .rope_imag_frac = complete_column(summary, "prev_rope_imag_frac"),
                  .phase_percentile =
                      complete_column(analysis, label == "pythia-410m" ? "rif_pct_52" : "rif_pct"),
                  .d_head_percentile =
                      complete_column(analysis, label == "pythia-410m" ? "D_pct_52" : "D_pct"),
                  .icl_score = complete_column(summary, "icl_score"),
                  .median_d_head = complete_column(analysis, "pop_med_D"),
                  .files = {analysis_file->file, summary_file->file}};
    require_admitted(analysis, object_to_series(series));
    return series;
  }

  std::vector<Run> runs(const Recipe& arm, const RunUse& /*use*/) override {
    if (arms_.contains(arm_name(arm))) return arms_[arm_name(arm)];
    std::vector<Run> runs;
    for (size_t seed = 0; seed < kPaperSeeds; ++seed) {
      const auto loaded =
          load(fmt::format("trainB/{}_{}_lam{}.0_seed{}.parquet", kPositions.of(arm.positions),
                           train::kArms.of(arm.arm), has_penalty(arm.arm) ? 10 : 0, seed));
      if (!loaded) return {};
      runs.push_back({with_seed(arm, seed),
                      std::make_shared<Table>(to_run_table(sorted_by(loaded->table, {"step"}))),
                      loaded->file});
      require_admitted(loaded->table, object_to_run(runs.back(), {}));
    }
    return arms_[arm_name(arm)] = runs;
  }

  std::vector<Untrained> untrained() override {
    std::vector<Untrained> result;
    for (const std::string& label : checkpoint_series()) {
      const auto found = series(label);
      if (!found) return {};
      result.push_back({label + " step 0",
                        found->step[0] == 0 ? found->median_d_head[0] : kMissing,
                        {},
                        found->files});
    }
    return result;
  }

  std::optional<Run> denser_run() override {
    if (denser_) return denser_;
    const auto content = files_.read(kDenserRunFile);
    if (!content) return std::nullopt;
    const DenserRun parsed = parse_denser_run(content->bytes, content->path);
    Run run{kRopeFree, std::make_shared<Table>(sorted_by(parsed.table, {"step"})), content->file};
    run.recipe.shape = {parsed.layers, parsed.heads};
    require_admitted(parsed.table, object_to_denser_run(run));
    return denser_ = run;
  }

  [[nodiscard]] std::string remedy() const override { return files_.remedy(); }

 private:
  std::optional<Loaded> load(const std::string& name) {
    if (loaded_.contains(name)) return loaded_.at(name);
    const auto content = files_.read(name);
    if (!content) return std::nullopt;
    return loaded_[name] = {parse_parquet(content->bytes, content->path), content->file};
  }

  AuthorFiles files_;
  std::map<std::string, std::vector<Run>> arms_;
  std::map<std::string, Loaded> loaded_;
  std::optional<Run> denser_;
};

}  // namespace

std::unique_ptr<EvidenceTables> author_tables(const std::optional<Path>& folder,
                                              bool allow_unpinned) {
  return std::make_unique<AuthorTables>(folder, allow_unpinned);
}

}  // namespace qkspec::bench
