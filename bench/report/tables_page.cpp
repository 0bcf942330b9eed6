#include <algorithm>
#include <cmath>

#include "bench/evidence/table_files.hpp"
#include "bench/evidence/tables.hpp"
#include "bench/report/charts.hpp"
#include "bench/report/html.hpp"
#include "qk/scan/saving.hpp"
#include "qk/scan/summary.hpp"
#include "qk/table/csv.hpp"

namespace qkspec::bench {
namespace {

constexpr std::size_t kTopHeads = 2;  // of each kind

// This checkpoint's rows of a long table that stands beside its heads table, if there is one.
Table beside(const KeyedTable& part, const char* name) {
  const Path path = scan::long_table(part.table.source, name);
  if (!std::filesystem::exists(path)) return {};
  const Table table = read_csv(path);
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (scan::stack_name(table, row) == part.key[0] && table.text("revision", row) == part.key[1])
      rows.push_back(row);
  }
  return table.select(rows);
}

std::string grid(const Charts& charts) {
  return wrapped("div", html_charts(charts), R"(class="pair")");
}

std::string top_heads(const ScannedModel& model, const Table& kernels, const std::string& measure) {
  std::vector<std::size_t> rows = model.ranked_by(measure);
  if (measure != "D_head")
    std::erase_if(rows,
                  [&](std::size_t row) { return !(model[measure][row] >= scan::kLeastAttention); });
  if (rows.empty()) return "";
  Charts charts;
  for (const std::size_t row : std::span(rows).first(std::min(rows.size(), kTopHeads))) {
    if (model.eigenvalues.rows() > 0) charts.push_back(eigenvalue_cloud(model, row));
    if (kernels.rows() == 0) continue;
    const Table kernel = rows_of_head(kernels, model, row);
    charts.push_back(
        {"The kernel of head " + model.head_name(row),
         {"key's offset from the query (tokens)"},
         {"mean score before the softmax"},
         {{"", Mark::Line, 0, kernel.numbers("offset"), kernel.numbers("score")}},
         "",
         "A peak shows how far back the head prefers to look: −1 is the previous token."});
  }
  return element("h3", "The top heads by " + measure) + grid(charts);
}

// Without its first line, which names the checkpoint.
std::string preformatted(const std::string& summary) {
  std::string lines;
  for (std::size_t at = summary.find('\n', 1) + 1, end = 0;
       (end = summary.find('\n', at)) != std::string::npos; at = end + 1)
    lines += escape_xml(summary.substr(at, end - at)) + '\n';
  return wrapped("pre", lines);
}

std::string scan_section(const KeyedTable& part, ScannedModel& model) {
  model.eigenvalues = beside(part, "eigenvalues");
  const Table kernels = beside(part, "kernels");
  std::string out = element("h2", part.key[0] + " at " + part.key[1]);
  if (model.heads.has("induction_loss")) out += preformatted(scan::summarise_heads(model.heads));
  Charts maps;
  for (const char* measure : {"prev", "next", "ind", "D_head", "dir_frac", "rope_imag_frac"}) {
    if (is_measured(model.heads, measure) &&
        (!model.causal() || std::string_view(measure) != "next"))
      maps.push_back(head_map(model.heads, measure));
  }
  const bool behaviour = is_measured(model.heads, "prev") && model.heads.has("ind");
  if (behaviour)
    maps.push_back(
        by_head({model}, "D_head", "prev",
                "Previous-token heads are at the top, and rotational heads on the right. "
                "The paper expects the top ones on the right only under RoPE."));
  out += grid(maps);
  if (!behaviour) out += missing("Attention was not measured; scan without --weights-only.");
  if (model.eigenvalues.rows() == 0 || (behaviour && kernels.rows() == 0))
    out += missing(
        "Spectra or kernels are missing; "
        "keep the .eigenvalues.csv and .kernels.csv files beside the table.");
  if (model.eigenvalues.rows() == 0 && kernels.rows() == 0) return out;
  return out + (behaviour ? top_heads(model, kernels, "prev") + top_heads(model, kernels, "ind")
                          : top_heads(model, kernels, "D_head"));
}

std::string series_section(const std::string& name,
                           const std::map<double, const KeyedTable*>& steps) {
  std::map<double, ScannedModel> checkpoints;
  for (const auto& [step, part] : steps) checkpoints.emplace(step, to_model(*part));
  const Series series = to_series(name.substr(name.find('/') + 1), checkpoints);
  Charts charts{median_curves({series})};
  if (!series.prev.empty()) {
    charts.insert(charts.begin(), checkpoint_curves(series));
  }
  if (!series.icl_score.empty()) {
    charts.push_back(
        {"Learning from the context",
         charts[0].x,
         {"icl_score (nats)"},
         {{"", Mark::Line, 0, series.step, series.icl_score}},
         "",
         "The score falls below 0 once the model predicts repeated text better, which is when induction forms."});
  }
  // A logarithmic axis would hide step 0, where it matters.
  for (Chart& chart : charts)
    chart.x.logarithmic = series.step[0] > 0 || series.step.back() > 100 * series.step[1];
  return element("h2", name + " through training") + grid(charts);
}

// A series is drawn through training, and then at its last step.
std::string scans(const std::vector<KeyedTable>& parts) {
  std::map<std::string, std::map<double, const KeyedTable*>> series;
  std::vector<const KeyedTable*> shown;
  for (const KeyedTable& part : parts) {
    if (part.kind != TableKind::Heads) continue;
    part.training_step() ? void(series[part.key[0]][*part.training_step()] = &part)
                         : shown.push_back(&part);
  }
  std::string body;
  for (const auto& [name, steps] : series) {
    if (steps.size() > 1) body += series_section(name, steps);
    shown.push_back(steps.rbegin()->second);
  }
  std::vector<ScannedModel> ranked;
  for (const KeyedTable* part : shown) {
    ScannedModel model = to_model(*part);
    body += scan_section(*part, model);
    model.label = "▸ " + part->key[0].substr(part->key[0].find('/') + 1);
    if (is_measured(model.heads, "prev")) ranked.push_back(std::move(model));
  }
  if (ranked.empty()) return body;
  const bool any_encoder = !std::ranges::all_of(ranked, &ScannedModel::decoder_only);
  const auto record = measured_tables({});
  for (const std::string& label : record->model_labels()) {
    auto model = record->model(label, {{"prev", "D_head"}});
    if (model && (model->decoder_only() || any_encoder)) ranked.push_back(std::move(*model));
  }
  return body + element("h2", "Among the recorded models") + element("p", "Yours are marked ▸.") +
         html_charts({percentiles_by_model(ranked, Paper())});
}

std::string ablations(const std::vector<KeyedTable>& parts) {
  std::string body;
  for (const KeyedTable& part : parts) {
    if (part.kind != TableKind::Effects) continue;
    body += element("h2", "The ablation " + part.name()) +
            preformatted(scan::summarise_effects(part.table));
    if (!part.table.has(part.key[2])) continue;  // heads that were ablated together
    Chart map = head_map(part.table, part.key[2]);
    map.caption +=
        " The darkest is the head that needs the removed part most, and a blank one was not ablated.";
    body += html_charts({map});
  }
  return body;
}

std::string training(const std::vector<KeyedTable>& parts) {
  std::vector<Run> runs;
  std::map<std::string, FormationPoint> by_name;  // formation.csv repeats the runs beside it
  for (const KeyedTable& part : parts) {
    if (part.kind == TableKind::Run) {
      const Run& run = runs.emplace_back(to_run(part));
      const auto step = train::FormationRule().step(*run.table);
      by_name[run_name(run.recipe)] = {run.recipe, step.value_or(run.last_step()),
                                       step.has_value()};
    }
    for (std::size_t row = 0; part.kind == TableKind::Formation && row < part.table.rows(); ++row) {
      const Recipe recipe = train::recipe_of(part.table, row);
      const bool formed = !std::isnan(part.table.numbers("formation_step")[row]);
      by_name.insert(
          {run_name(recipe),
           {recipe, part.table.numbers(formed ? "formation_step" : "last_step")[row], formed}});
    }
  }
  if (by_name.empty()) return "";
  std::vector<FormationPoint> points;
  std::vector<Cells> rows{{"run", "induction forms at step"}};
  for (const auto& [name, point] : by_name) {
    points.push_back(point);
    rows.push_back({name, fmt::format("{}{}", point.formed ? "" : "not by ", point.step)});
  }
  Charts charts{formation_by_arm(points)};
  for (const auto& [column, caption] :
       {std::pair{
            "ce_pred",
            "The loss on what could be copied from the context. It drops when induction forms."},
        {"prev_best", "The highest attention of any head on the previous token."},
        {"ind_best",
         "The highest attention of any head on what followed the current token earlier."},
        {"penalty", "How much of the banned structure is left."}}) {
    std::vector<Run> having = runs;
    std::erase_if(having,
                  [name = column](const Run& run) { return !is_measured(*run.table, name); });
    if (!having.empty()) charts.push_back(run_curves(having, column, caption));
  }
  return element("h2", "Training runs") + grid(charts) + html_table(rows);
}

}  // namespace

std::string tables_page(const std::vector<Path>& paths) {
  std::vector<KeyedTable> parts;
  for (const Path& path : paths)
    std::ranges::move(std::filesystem::is_directory(path) ? read_table_folder(path, {})
                                                          : read_table_file(path, {}),
                      std::back_inserter(parts));
  const std::string body = scans(parts) + ablations(parts) + training(parts);
  if (body.empty())
    fail(
        "{}: holds no verdicts, and no heads, effects or run table; "
        "name the --out of reproduce, or the -o of scan, ablate or train",
        paths[0].string());
  return html_page("qkspec: measurements", body);
}

}  // namespace qkspec::bench
