#include <algorithm>
#include <cmath>

#include "bench/report/charts.hpp"
#include "bench/report/html.hpp"
#include "bench/report/sections.hpp"

namespace qkspec::bench {
namespace {

constexpr std::size_t kMostMoved = 8;
// Every measure is a share, so one scale serves them all, and a smaller change stays pale.
constexpr Shading kChangeShading{.blank = 0, .reach = 0.1, .both_ways = true};

std::string most_moved(const ScannedModel& before, const ScannedModel& after,
                       const Labels& measures, const std::vector<double>& largest) {
  std::vector<Cells> rows{{"head"}};
  for (const std::string& measure : measures)
    rows[0].push_back(fmt::format("{} ({})", column::meaning(measure), measure));
  for (const std::size_t row : schema::ranked_by(largest)) {
    if (rows.size() > kMostMoved || largest[row] == 0) break;
    Cells& cells = rows.emplace_back(Cells{before.head_name(row)});
    for (const std::string& measure : measures) {
      const double from = before[measure][row];
      const double to = after[measure][row];
      cells.push_back(std::isnan(to - from) ? "not measured"
                                            : fmt::format("{:.3f} → {:.3f}", from, to));
    }
  }
  return element("h3", "The heads that moved most") + html_table(rows);
}

}  // namespace

bool same_shape(const ShownScan& a, const ShownScan& b) {
  return a.model["layer"] == b.model["layer"] && a.model["head"] == b.model["head"];
}

std::string changes_section(const ShownScan& before, const ShownScan& after) {
  Table changes = after.model.heads;
  std::vector<double> largest(changes.rows());
  Labels measures;
  Charts maps;
  std::string notes;
  for (const char* measure :
       {column::kPrev, column::kInd, column::kDHead, column::kDirFrac, column::kRopeImagFrac}) {
    const bool had = schema::is_measured(before.model.heads, measure);
    if (had != schema::is_measured(changes, measure))
      notes += missing(fmt::format("Only one of the two has {}, so it is not compared.", measure));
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
  const std::string heading =
      element("h2", fmt::format("What changed from {} to {}", name(before), name(after))) + notes;
  const std::size_t top = schema::ranked_by(largest)[0];
  if (largest[top] == 0) return heading + element("p", "No head differs in any measure compared.");
  return heading +
         element(
             "p",
             fmt::format(
                 "Head {} moved most, by {:.2g} on a scale from 0 to 1. "
                 "Heads are matched by their place, which makes sense when one model was trained from the other.",
                 before.model.head_name(top), largest[top])) +
         most_moved(before.model, after.model, measures, largest) + html_charts(maps);
}

}  // namespace qkspec::bench
