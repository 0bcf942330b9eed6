#include <algorithm>

#include <fmt/ranges.h>
#include <cmath>
#include "bench/report/charts.hpp"
#include "bench/report/fingerprint.hpp"
#include "bench/report/sections.hpp"

namespace qkspec::bench {
namespace {

constexpr std::size_t kDrawnHeads = 2;  // of each kind

// The top heads by a measure. If that is a kind of attention, they must have enough of it to count.
std::vector<std::size_t> top_rows(const ScannedModel& model, const std::string& measure,
                                  std::size_t most = kDrawnHeads) {
  std::vector<std::size_t> rows = model.ranked_by(measure);
  const double least = measure == column::kDHead ? 0 : schema::kLeastAttention;
  std::erase_if(rows, [&](std::size_t row) { return !(model[measure][row] >= least); });
  rows.resize(std::min(rows.size(), most));
  return rows;
}

Document top_heads(const ShownScan& scan, const std::string& measure, const char* heading) {
  Charts charts;
  for (const std::size_t row : top_rows(scan.model, measure)) {
    if (scan.model.eigenvalues.rows() > 0) charts.push_back(eigenvalue_cloud(scan.model, row));
    if (!scan.kernels.has(column::kAttention)) continue;
    const Table kernel = rows_of_head(scan.kernels, scan.model, row);
    charts.push_back(
        {"Where head " + scan.model.head_name(row) + " looks",
         {"key's offset from the query (tokens)"},
         {.label = "share of its attention", .covers = {0}},
         {{"", Mark::Line, kMeasured, kernel.numbers("offset"),
           kernel.numbers(column::kAttention)}},
         "",
         "This is its mean attention in the second half of a random sequence that is said twice. "
         "−1 is the previous token, and an induction head peaks at 1 less than the length of the repeat."});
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

std::string checkpoint_name(const ShownScan& scan) {
  return scan.revision == "main" ? scan.name : scan.name + " at " + scan.revision;
}

Document notable_heads(const ScannedModel& model) {
  Document out;
  for (const auto& [measure, kind] :
       {std::pair{column::kNext, "next-token"}, {column::kInd, "induction"}}) {
    if (!schema::is_measured(model.heads, measure) ||
        (model.kind.causal && measure == std::string(column::kNext)))
      continue;
    Labels heads;
    for (const std::size_t row : top_rows(model, measure, schema::kTopHeads))
      heads.push_back(fmt::format("{} ({:.2f})", model.head_name(row), model[measure][row]));
    out += {Paragraph{
        heads.empty()
            ? fmt::format(
                  "It has no {} head, which takes {} of such attention; the most is {:.2f}.", kind,
                  schema::kLeastAttention, model[measure][model.ranked_by(measure)[0]])
            : fmt::format("Its top {} heads, with their share of such attention: {}.", kind,
                          fmt::join(heads, ", "))}};
  }
  if (schema::is_measured(model.heads, column::kInductionLoss) &&
      model.heads.has(column::kIclScore))
    out += {Paragraph{fmt::format(
        "On random tokens that it has seen once, its loss is {:.4f} (induction_loss), a change of {:.2f} from the first time (icl_score).",
        model[column::kInductionLoss][0], model[column::kIclScore][0])}};
  return out;
}

Document scan_section(const ShownScan& scan) {
  const ScannedModel& model = scan.model;
  Document out{Heading{2, scan.name + " at " + scan.revision}};
  out += notable_heads(model);
  out += {Figures{maps_of(model)}};
  const bool behaviour =
      schema::is_measured(model.heads, column::kPrev) && model.heads.has(column::kInd);
  if (!behaviour) out += {missing("Attention was not measured; scan more than the weights alone.")};
  if (model.eigenvalues.rows() == 0 || (behaviour && !scan.kernels.has(column::kAttention)))
    out += {missing(
        "Spectra or kernels are missing. "
        "Keep the .eigenvalues.csv and .kernels.csv files beside the table, or in Python use qkspec.inspect. "
        "If the kernels have no attention column, scan the model again.")};
  Document telling;
  if (behaviour) {
    telling += top_heads(scan, column::kPrev, "The top previous-token heads");
    telling += top_heads(scan, column::kInd, "The top induction heads");
  }
  return out +=
         telling.empty() ? top_heads(scan, column::kDHead, "The most rotational heads") : telling;
}

Document fingerprint_section(const std::vector<ShownScan>& scans) {
  Document out;
  Models measured;
  Models ranked;
  for (const ShownScan& scan : scans) {
    if (!schema::is_measured(scan.model.heads, column::kPrev)) continue;
    if (out.empty()) measured = measured_models();
    out += {Heading{2, "Does " + checkpoint_name(scan) + " have the fingerprint?"}};
    out += fingerprint_answer(checkpoint_name(scan), scan.model, measured);
    if (!schema::head_score(scan.model.heads, column::kDHead).side) continue;
    ranked.push_back(scan.model);
    ranked.back().label = "▸ " + scan.name.substr(scan.name.rfind('/') + 1);
  }
  if (ranked.empty()) return out;
  if (std::ranges::all_of(ranked, is_language_model, &ScannedModel::kind))
    std::erase_if(measured,
                  [](const ScannedModel& model) { return !is_language_model(model.kind); });
  ranked.insert(ranked.end(), measured.begin(), measured.end());
  Charts charts{percentiles_by_model(ranked, Paper())};
  std::erase_if(ranked, [](const ScannedModel& model) {
    return !schema::is_measured(model.heads, column::kSpectralRadius);
  });
  if (ranked.size() > measured.size()) charts.push_back(sizes_by_model(ranked));
  return out += {Heading{2, "Among the models that qkspec has measured"},
                 Paragraph{"Yours are marked ▸."}, Figures{charts}};
}

bool same_shape(const ScannedModel& a, const ScannedModel& b) {
  const auto both_have = [&](const char* name) {
    return schema::is_measured(a.heads, name) && schema::is_measured(b.heads, name);
  };
  const auto agree = [&](const char* name) {
    const auto largest = [&](const ScannedModel& one) {
      return one[name][schema::ranked_by(one[name])[0]];
    };
    return !both_have(name) || largest(a) == largest(b);
  };
  // In a table without widths, the highest rank of any head is the width of a head.
  return a["layer"] == b["layer"] && a["head"] == b["head"] && a.kind.causal == b.kind.causal &&
         agree("width") && agree(both_have("head_width") ? "head_width" : column::kRank);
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
