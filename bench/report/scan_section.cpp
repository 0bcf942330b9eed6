#include <algorithm>

#include "bench/evidence/tables.hpp"
#include "bench/report/charts.hpp"
#include "bench/report/html.hpp"
#include "bench/report/sections.hpp"
#include "qk/scan/summary.hpp"

namespace qkspec::bench {
namespace {

constexpr std::size_t kTopHeads = 2;  // of each kind

// Of an attention, only the heads that have enough of it to count.
std::vector<std::size_t> top_rows(const ScannedModel& model, const std::string& measure) {
  std::vector<std::size_t> rows = model.ranked_by(measure);
  const double least = measure == "D_head" ? 0 : scan::kLeastAttention;
  std::erase_if(rows, [&](std::size_t row) { return !(model[measure][row] >= least); });
  rows.resize(std::min(rows.size(), kTopHeads));
  return rows;
}

std::string top_heads(const ShownScan& scan, const std::string& measure, const char* heading) {
  Charts charts;
  for (const std::size_t row : top_rows(scan.model, measure)) {
    if (scan.model.eigenvalues.rows() > 0) charts.push_back(eigenvalue_cloud(scan.model, row));
    if (scan.kernels.rows() == 0) continue;
    const Table kernel = rows_of_head(scan.kernels, scan.model, row);
    charts.push_back(
        {"Where head " + scan.model.head_name(row) + " looks",
         {"key's offset from the query (tokens)"},
         {"mean score before the softmax"},
         {{"", Mark::Line, kMeasured, kernel.numbers("offset"), kernel.numbers("score")}},
         "",
         "A peak shows how far back the head prefers to look: −1 is the previous token."});
  }
  return charts.empty() ? "" : element("h3", heading) + html_charts(charts);
}

Charts maps_of(const ScannedModel& model) {
  Charts maps;
  for (const auto& [measure, meaning] :
       {std::pair{"prev", "A previous-token head has 0.25 or more."},
        {"next", "Only a model without a causal mask can look ahead."},
        {"ind", "An induction head puts 0.25 or more on what followed the same token earlier."},
        {"D_head", "Random weights give about 0.6."},
        {"dir_frac", "Random weights give about 0.7, and a symmetric head 0."},
        {"rope_imag_frac", "Random weights give 0.5, which is blank; red is less."}}) {
    if (!is_measured(model.heads, measure) || (model.causal() && measure == std::string("next")))
      continue;
    maps.push_back(head_map(model.heads, measure));
    maps.back().caption += std::string(" ") + meaning;
  }
  if (is_measured(model.heads, "prev"))
    maps.push_back(
        by_head({model}, "D_head", "prev",
                "Previous-token heads are at the top, and rotational heads on the right. "
                "Among decoders, the paper expects the top ones on the right only under RoPE."));
  return maps;
}

}  // namespace

std::string summary_block(const std::string& summary) {
  std::string lines;
  for (std::size_t at = summary.find('\n', 1) + 1, end = 0;
       (end = summary.find('\n', at)) != std::string::npos; at = end + 1)
    lines += escape_xml(summary.substr(at, end - at)) + '\n';
  return wrapped("pre", lines);
}

std::string scan_section(const ShownScan& scan) {
  const ScannedModel& model = scan.model;
  std::string out = element("h2", scan.name + " at " + scan.revision);
  if (model.heads.has("induction_loss")) out += summary_block(scan::summarise_heads(model.heads));
  out += html_charts(maps_of(model));
  const bool behaviour = is_measured(model.heads, "prev") && model.heads.has("ind");
  if (!behaviour) out += missing("Attention was not measured; scan more than the weights alone.");
  if (model.eigenvalues.rows() == 0 || (behaviour && scan.kernels.rows() == 0))
    out += missing(
        "Spectra or kernels are missing. "
        "Keep the .eigenvalues.csv and .kernels.csv files beside the table, or in Python use qkspec.inspect.");
  const std::string telling = behaviour ? top_heads(scan, "prev", "The top previous-token heads") +
                                              top_heads(scan, "ind", "The top induction heads")
                                        : "";
  return out + (telling.empty() ? top_heads(scan, "D_head", "The most rotational heads") : telling);
}

std::string standing_section(const std::vector<ShownScan>& scans) {
  std::vector<ScannedModel> ranked;
  for (const ShownScan& scan : scans) {
    if (!is_measured(scan.model.heads, "prev") || top_rows(scan.model, "prev").empty()) continue;
    ranked.push_back(scan.model);
    ranked.back().label = "▸ " + scan.name.substr(scan.name.rfind('/') + 1);
  }
  if (ranked.empty()) return "";
  const bool any_encoder = !std::ranges::all_of(ranked, &ScannedModel::decoder_only);
  const auto record = measured_tables({});
  for (const std::string& label : record->model_labels()) {
    auto model = record->model(label, {{"prev", "D_head"}});
    if (model && (model->decoder_only() || any_encoder)) ranked.push_back(std::move(*model));
  }
  return element("h2", "Among the models that qkspec has measured") +
         element("p", "Yours are marked ▸.") + html_charts({percentiles_by_model(ranked, Paper())});
}

}  // namespace qkspec::bench
