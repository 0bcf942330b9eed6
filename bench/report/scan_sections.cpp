#include <algorithm>

#include <cmath>
#include "bench/evidence/select.hpp"
#include "bench/report/charts.hpp"
#include "bench/report/sections.hpp"
#include "qk/scan/summary.hpp"

namespace qkspec::bench {
namespace {

constexpr std::size_t kTopHeads = 2;  // of each kind

// The top heads by a measure. If that is a kind of attention, they must have enough of it to count.
std::vector<std::size_t> top_rows(const ScannedModel& model, const std::string& measure) {
  std::vector<std::size_t> rows = model.ranked_by(measure);
  const double least = measure == column::kDHead ? 0 : schema::kLeastAttention;
  std::erase_if(rows, [&](std::size_t row) { return !(model[measure][row] >= least); });
  rows.resize(std::min(rows.size(), kTopHeads));
  return rows;
}

Document top_heads(const ShownScan& scan, const std::string& measure, const char* heading) {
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
  if (charts.empty()) return {};
  return {Heading{3, heading}, Figures{charts}};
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

constexpr std::size_t kMostMoved = 8;
// Every measure is a share, so one scale serves them all, and a smaller change stays pale.
constexpr Shading kChangeShading{.blank = 0, .reach = 0.1, .both_ways = true};

Document most_moved(const ScannedModel& before, const ScannedModel& after, const Labels& measures,
                    const std::vector<double>& largest) {
  Labels headings{"head"};
  for (const std::string& measure : measures)
    headings.push_back(fmt::format("{} ({})", column::meaning(measure), measure));
  TextTable table;
  table.add(headings);
  for (const std::size_t row : schema::ranked_by(largest)) {
    if (table.rows.size() > kMostMoved || largest[row] == 0) break;
    Labels cells{before.head_name(row)};
    for (const std::string& measure : measures) {
      const double from = before[measure][row];
      const double to = after[measure][row];
      cells.push_back(std::isnan(to - from) ? "not measured"
                                            : fmt::format("{:.3f} → {:.3f}", from, to));
    }
    table.add(cells);
  }
  return {Heading{3, "The heads that moved most"}, table};
}

}  // namespace

Document summary_block(const std::string& summary) {
  return {Verbatim{summary.substr(summary.find('\n', 1) + 1)}};
}

Document scan_section(const ShownScan& scan) {
  const ScannedModel& model = scan.model;
  Document out{Heading{2, scan.name + " at " + scan.revision}};
  if (model.heads.has(column::kInductionLoss))
    out += summary_block(scan::summarise_heads(model.heads));
  out += {Figures{maps_of(model)}};
  const bool behaviour =
      schema::is_measured(model.heads, column::kPrev) && model.heads.has(column::kInd);
  if (!behaviour) out += {missing("Attention was not measured; scan more than the weights alone.")};
  if (model.eigenvalues.rows() == 0 || (behaviour && scan.kernels.rows() == 0))
    out += {missing(
        "Spectra or kernels are missing. "
        "Keep the .eigenvalues.csv and .kernels.csv files beside the table, or in Python use qkspec.inspect.")};
  Document telling;
  if (behaviour) {
    telling += top_heads(scan, column::kPrev, "The top previous-token heads");
    telling += top_heads(scan, column::kInd, "The top induction heads");
  }
  return out +=
         telling.empty() ? top_heads(scan, column::kDHead, "The most rotational heads") : telling;
}

Document standing_section(const std::vector<ShownScan>& scans) {
  Models ranked;
  for (const ShownScan& scan : scans) {
    if (!schema::is_measured(scan.model.heads, column::kPrev) ||
        top_rows(scan.model, column::kPrev).empty())
      continue;
    ranked.push_back(scan.model);
    ranked.back().label = "▸ " + scan.name.substr(scan.name.rfind('/') + 1);
  }
  if (ranked.empty()) return {};
  const bool only_decoders = std::ranges::all_of(ranked, is_language_model, &ScannedModel::kind);
  const EveryScan others{
      {}, {column::kPrev, column::kDHead}, only_decoders ? is_language_model : is_any_stack};
  std::ranges::move(select({list_tables({})}, {others}, EvidenceKind::Own).evidence.models,
                    std::back_inserter(ranked));
  return {Heading{2, "Among the models that qkspec has measured"}, Paragraph{"Yours are marked ▸."},
          Figures{{percentiles_by_model(ranked, Paper())}}};
}

bool same_shape(const ShownScan& a, const ShownScan& b) {
  return a.model["layer"] == b.model["layer"] && a.model["head"] == b.model["head"];
}

Document changes_section(const ShownScan& before, const ShownScan& after) {
  Table changes = after.model.heads;
  std::vector<double> largest(changes.rows());
  Labels measures;
  Charts maps;
  Document notes;
  for (const char* measure :
       {column::kPrev, column::kInd, column::kDHead, column::kDirFrac, column::kRopeImagFrac}) {
    const bool had = schema::is_measured(before.model.heads, measure);
    if (had != schema::is_measured(changes, measure))
      notes +=
          {missing(fmt::format("Only one of the two has {}, so it is not compared.", measure))};
    if (!had || !schema::is_measured(changes, measure)) continue;
    std::vector<double> change = after.model[measure];
    for (std::size_t row = 0; row < change.size(); ++row) {
      change[row] -= before.model[measure][row];
      largest[row] = std::fmax(largest[row], std::abs(change[row]));
    }
    changes.set(measure, change);
    measures.emplace_back(measure);
    Chart& map = maps.emplace_back(head_map(changes, measure));
    map.title = fmt::format("Change in {} ({})", column::meaning(measure), measure);
    map.caption =
        "Each cell is a head. Blue is a rise from the first model to the second, and red a fall.";
    map.shading = kChangeShading;
  }
  const auto name = [&](const ShownScan& scan) {
    return before.name == after.name ? scan.name + " at " + scan.revision : scan.name;
  };
  Document section{
      Heading{2, fmt::format("What changed from {} to {}", name(before), name(after))}};
  section += notes;
  const std::size_t top = schema::ranked_by(largest)[0];
  if (largest[top] == 0) return section += {Paragraph{"No head differs in any measure compared."}};
  section += {Paragraph{fmt::format(
      "Head {} moved most, by {:.2g} on a scale from 0 to 1. "
      "Heads are matched by their place, which makes sense when one model was trained from the other.",
      before.model.head_name(top), largest[top])}};
  section += most_moved(before.model, after.model, measures, largest);
  return section += {Figures{maps}};
}

}  // namespace qkspec::bench
