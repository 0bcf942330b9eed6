#include <algorithm>

#include "bench/evidence/select.hpp"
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
  const double least = measure == column::kDHead ? 0 : schema::kLeastAttention;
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
       {std::pair{column::kPrev, "A previous-token head has 0.25 or more."},
        {column::kNext, "Only a model without a causal mask can look ahead."},
        {column::kInd,
         "An induction head puts 0.25 or more on what followed the same token earlier."},
        {column::kDHead, "Random weights give about 0.6."},
        {column::kDirFrac, "Random weights give about 0.7, and a symmetric head 0."},
        {column::kRopeImagFrac, "Random weights give 0.5, which is blank; red is less."}}) {
    if (!schema::is_measured(model.heads, measure) ||
        (model.kind.causal && measure == std::string(column::kNext)))
      continue;
    maps.push_back(head_map(model.heads, measure));
    maps.back().caption += std::string(" ") + meaning;
  }
  if (schema::is_measured(model.heads, column::kPrev))
    maps.push_back(
        by_head({model}, column::kDHead, column::kPrev,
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
  if (model.heads.has(column::kInductionLoss))
    out += summary_block(scan::summarise_heads(model.heads));
  out += html_charts(maps_of(model));
  const bool behaviour =
      schema::is_measured(model.heads, column::kPrev) && model.heads.has(column::kInd);
  if (!behaviour) out += missing("Attention was not measured; scan more than the weights alone.");
  if (model.eigenvalues.rows() == 0 || (behaviour && scan.kernels.rows() == 0))
    out += missing(
        "Spectra or kernels are missing. "
        "Keep the .eigenvalues.csv and .kernels.csv files beside the table, or in Python use qkspec.inspect.");
  const std::string telling = behaviour
                                  ? top_heads(scan, column::kPrev, "The top previous-token heads") +
                                        top_heads(scan, column::kInd, "The top induction heads")
                                  : "";
  return out +
         (telling.empty() ? top_heads(scan, column::kDHead, "The most rotational heads") : telling);
}

std::string standing_section(const std::vector<ShownScan>& scans) {
  Models ranked;
  for (const ShownScan& scan : scans) {
    if (!schema::is_measured(scan.model.heads, column::kPrev) ||
        top_rows(scan.model, column::kPrev).empty())
      continue;
    ranked.push_back(scan.model);
    ranked.back().label = "▸ " + scan.name.substr(scan.name.rfind('/') + 1);
  }
  if (ranked.empty()) return "";
  const bool only_decoders = std::ranges::all_of(ranked, is_language_model, &ScannedModel::kind);
  const EveryScan others{
      {}, {column::kPrev, column::kDHead}, only_decoders ? is_language_model : is_any_stack};
  std::ranges::move(select({list_tables({})}, {others}, EvidenceKind::Own).evidence.models,
                    std::back_inserter(ranked));
  return element("h2", "Among the models that qkspec has measured") +
         element("p", "Yours are marked ▸.") + html_charts({percentiles_by_model(ranked, Paper())});
}

}  // namespace qkspec::bench
