#include <algorithm>

#include "bench/evidence/table_files.hpp"
#include "bench/evidence/tables.hpp"
#include "bench/report/charts.hpp"
#include "bench/report/html.hpp"
#include "qk/scan/summary.hpp"
#include "qk/table/csv.hpp"

namespace qkspec::bench {
namespace {

constexpr std::size_t kTopHeads = 2;  // of each kind

// This checkpoint's rows of a long table that stands beside its heads table, if there is one.
Table beside(const KeyedTable& part, const char* suffix) {
  const Path path = with_suffix(Path(part.table.source).replace_extension(), suffix);
  if (!std::filesystem::exists(path)) return {};
  const Table table = read_csv(path);
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (table.text("model", row) == part.key[0] && table.text("revision", row) == part.key[1])
      rows.push_back(row);
  }
  return table.select(rows);
}

std::string grid(const Charts& charts) {
  return wrapped("div", html_charts(charts), R"(class="pair")");
}

std::string top_heads(const ScannedModel& model, const Table& kernels, const std::string& measure) {
  const std::vector<std::size_t> rows = model.ranked_by(measure);
  Charts charts;
  for (const std::size_t row : std::span(rows).first(std::min(rows.size(), kTopHeads))) {
    if (model.eigenvalues.rows() > 0) charts.push_back(eigenvalue_cloud(model, row));
    if (kernels.rows() == 0) continue;
    const Table kernel = rows_of_head(kernels, model, row);
    charts.push_back({"The kernel of head " + model.head_name(row),
                      {"key's offset from the query (tokens)"},
                      {"mean score before the softmax"},
                      {{"", Mark::Line, 0, kernel.numbers("offset"), kernel.numbers("score")}}});
  }
  return element("h3", "The top heads by " + measure) + grid(charts);
}

std::string section(const KeyedTable& part, ScannedModel& model) {
  model.eigenvalues = beside(part, ".eigenvalues.csv");
  const Table kernels = beside(part, ".kernels.csv");
  std::string out = element("h2", part.key[0] + " at " + part.key[1]);
  if (model.heads.has("induction_loss")) {
    std::string summary = scan::summarise_heads(model.heads);
    std::string lines;
    for (std::size_t at = summary.find('\n', 1) + 1, end = 0;
         (end = summary.find('\n', at)) != std::string::npos; at = end + 1)
      lines += escape_xml(summary.substr(at, end - at)) + '\n';
    out += wrapped("pre", lines);
  }
  Charts maps;
  for (const char* measure : {"prev", "ind", "D_head", "dir_frac", "rope_imag_frac"}) {
    if (model.heads.has(measure) && (model.rotary() || measure[0] != 'r'))
      maps.push_back(head_map(model, measure));
  }
  const bool behaviour = model.heads.has("prev") && model.heads.has("ind");
  if (behaviour) maps.push_back(by_head({model}, "D_head", "prev"));
  out += grid(maps);
  if (!behaviour) out += missing("Attention was not measured; scan without --weights-only.");
  if (model.eigenvalues.rows() == 0 || (behaviour && kernels.rows() == 0))
    out += missing(
        "Spectra or kernels are missing; keep the .eigenvalues.csv and .kernels.csv files beside "
        "the table.");
  if (model.eigenvalues.rows() == 0 && kernels.rows() == 0) return out;
  return out + (behaviour ? top_heads(model, kernels, "prev") + top_heads(model, kernels, "ind")
                          : top_heads(model, kernels, "D_head"));
}

}  // namespace

std::string model_page(const std::vector<Path>& tables) {
  std::string body;
  std::vector<ScannedModel> ranked;
  for (const Path& path : tables) {
    std::vector<KeyedTable> parts = read_table_file(path, {});
    if (parts.empty() || parts[0].kind != TableKind::Heads) continue;  // as heads*.csv brings
    // Of a series, the latest step: the longest name, and of those the last.
    std::map<std::string, const KeyedTable*> latest;
    for (const KeyedTable& part : parts) {
      const KeyedTable*& kept = latest[part.key[0]];
      if (kept == nullptr || part.key[1].size() >= kept->key[1].size()) kept = &part;
    }
    for (const auto& [name, part] : latest) {
      ScannedModel model = to_model(*part);
      body += section(*part, model);
      model.label = "▸ " + name.substr(name.find('/') + 1);
      if (model.heads.has("prev")) ranked.push_back(std::move(model));
    }
  }
  if (body.empty())
    fail("{}: is not a heads table; name the -o of qkspec scan", tables[0].string());
  if (ranked.empty()) return html_page("qkspec: heads", body);
  const auto record = measured_tables({});
  for (const std::string& label : record->model_labels()) {
    if (auto model = record->model(label, {{"prev", "D_head"}}))
      ranked.push_back(std::move(*model));
  }
  return html_page("qkspec: heads", body + element("h2", "Among the recorded models") +
                                        element("p", "Yours are marked ▸.") +
                                        html_charts({percentiles_by_model(ranked)}));
}

}  // namespace qkspec::bench
