// Puts the author's tables into our form.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "bench/evidence/admission.hpp"
#include "bench/evidence/author.hpp"
#include "qk/table/parquet.hpp"

namespace qkspec::bench {
namespace {

using Json = nlohmann::json;
using std::size_t;

// No other table could take the place of one of the author's.
void require_flawless(const Table& table, const Flaw& flaw) {
  if (flaw) fail("{}: cannot be judged, since {}; download it again", table.source, *flaw);
}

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
    for (const char* name : {"step", column::kCePred, column::kCeUnpred, column::kPrevBest,
                             column::kIndBest, column::kPenalty}) {
      // An arm without a penalty may have the column empty, and then untyped.
      const bool absent =
          std::string_view(name) == column::kPenalty && source.text(name, row).empty();
      cells.emplace_back(name, absent ? kMissing : source.numbers(name)[row]);
    }
    const Json prev = per_head(source, "prev_all", row);
    const Json ind = per_head(source, "ind_all", row);
    const Json kernels = per_head(source, "kernels", row);
    const Json weights = per_head(source, "wm", row);
    for (size_t head = 0; head < train::kPaperShape.all_heads(); ++head) {
      const auto put = [&](std::string_view measure, double value) {
        const size_t heads = train::kPaperShape.heads;
        cells.emplace_back(column::of_head(measure, head / heads, head % heads), value);
      };
      put(column::kPrev, number(prev[head], ""));
      put(column::kInd, number(ind[head], ""));
      for (const std::string measure : {column::kDirFrac, column::kDHead, column::kRopeImagFrac})
        put(measure, number(weights[head], "/" + measure));
      for (size_t back = 0; back < column::kKernelOffsets; ++back)
        put(column::kernel_back(back),
            number(kernels[head], fmt::format("/{}", column::kKernelOffsets - 1 - back)));
    }
    run.append(cells);
  }
  schema::complete_column(run, column::kCePred);
  return run;
}

}  // namespace

const AuthorTables::Loaded& AuthorTables::load(const std::string& name) const {
  if (!tables_.contains(name)) {
    const AuthorFiles::Content content = files_.read(name);
    tables_.emplace(name, Loaded{parse_parquet(content.bytes, content.path), content.file});
  }
  return tables_.at(name);
}

ScannedModel AuthorTables::model(const std::string& label) const {
  const auto& [table, file] = load(label + "_head_full.parquet");
  const PlannedModel& planned = *find_model(label);
  ScannedModel model{label,
                     planned.family,
                     {planned.positions},
                     schema::sorted_by(table, {"layer", "head"}),
                     {file}};
  require_flawless(table, flaw_in_scan(model));
  return model;
}

HeadHistory AuthorTables::series(const std::string& label) const {
  const Loaded& analysis_file = load(label + "_ckpt_analysis.parquet");
  const Loaded& summary_file = load(label + "_ckpt_summary.parquet");
  const Table analysis = schema::sorted_by(analysis_file.table, {"step"});
  const Table summary = schema::sorted_by(summary_file.table, {"step"});
  if (analysis.numbers("step") != summary.numbers("step"))
    fail("{}: its steps are not those of {}; download both again", analysis.source, summary.source);
  HeadHistory series{"", Table(analysis.source), label, {analysis_file.file, summary_file.file}};
  const auto take = [&](const std::string& name, const Table& from, const std::string& theirs) {
    series.table.set(name, schema::complete_column(from, theirs));
  };
  const std::string head = label == "pythia-410m" ? "_52" : "";  // only that file names its head
  take("step", analysis, "step");
  take(column::kPrev, analysis, "prev_beh");
  take(column::kRopeImagFrac, summary, "prev_rope_imag_frac");
  take(column::percentile(column::kRopeImagFrac), analysis, "rif_pct" + head);
  take(column::percentile(column::kDHead), analysis, "D_pct" + head);
  take(column::kIclScore, summary, column::kIclScore);
  take(column::median(column::kDHead), analysis, "pop_med_D");
  require_flawless(analysis, flaw_in_series(series));
  return series;
}

Run AuthorTables::run(const Recipe& recipe) const {
  const std::string name =
      fmt::format("trainB/{}_{}_lam{}.0_seed{}.parquet", kPositions.of(recipe.positions),
                  train::kArms.of(recipe.arm), has_penalty(recipe.arm) ? 10 : 0, recipe.seed);
  if (!runs_.contains(name)) {
    const auto& [table, file] = load(name);
    const Run run{recipe, std::make_shared<Table>(to_run_table(schema::sorted_by(table, {"step"}))),
                  file};
    require_flawless(table, flaw_in_run(run, {}));
    runs_.emplace(name, run);
  }
  return runs_.at(name);
}

Run AuthorTables::denser_run() const {
  if (!runs_.contains(kDenserRunFile)) {
    const AuthorFiles::Content content = files_.read(kDenserRunFile);
    const DenserRun parsed = parse_denser_run(content.bytes, content.path);
    Run run{kRopeFree, std::make_shared<Table>(schema::sorted_by(parsed.table, {"step"})),
            content.file};
    run.recipe.shape = {parsed.layers, parsed.heads};
    require_flawless(parsed.table, flaw_in_denser_run(run));
    runs_.emplace(kDenserRunFile, run);
  }
  return runs_.at(kDenserRunFile);
}

}  // namespace qkspec::bench
