// Draws the panels that claims have declared, with the points that they have plotted. A colour or a
// mark says only whose data a point is, and a bar is always a 95% interval.
#include <algorithm>
#include <cmath>

#include "bench/report/pages.hpp"
#include "bench/report/summary.hpp"
#include "qk/support/contains.hpp"

namespace qkspec::bench {
namespace {

using Points = std::vector<Plotted>;

bool has_panel(const Verdicts& verdicts, const std::string& claim) {
  return std::ranges::any_of(verdicts,
                             [&](const Verdict& one) { return one.claim == claim && one.panel; });
}

// The printed numbers stand in for the author's tables only where those are missing.
Points points_of(const Verdicts& owner, const Verdicts& all) {
  const Verdict* authors = on_evidence(owner, EvidenceKind::Author);
  Points points;
  for (const Verdict& verdict : all) {
    const bool joins = verdict.bears_on == owner[0].claim && !has_panel(all, verdict.claim);
    if (verdict.claim != owner[0].claim && !joins) continue;
    if (verdict.evidence == EvidenceKind::Printed && authors != nullptr && authors->ran()) continue;
    for (Plotted point : verdict.plotted) {
      point.whose = point.whose.value_or(verdict.is_measured() ? Whose::Ours : Whose::Papers);
      if (std::isfinite(point.value)) points.push_back(point);
    }
  }
  std::ranges::stable_sort(points, {}, &Plotted::whose);
  return points;
}

// Where the paper's points and ours share a row, the paper's lie above.
double place_of(const Plotted& point, const Points& points, Labels& rows) {
  if (!contains(rows, point.row)) rows.push_back(point.row);
  const bool shared = std::ranges::any_of(points, [&](const Plotted& other) {
    return other.row == point.row && other.whose != point.whose;
  });
  const double offset = !shared ? 0 : point.whose == Whose::Papers ? -0.2 : 0.2;
  return static_cast<double>(std::ranges::find(rows, point.row) - rows.begin()) + offset;
}

void add_point(Chart& chart, const Panel& panel, const Plotted& point, double y,
               const Points& points) {
  const bool papers = point.whose == Whose::Papers;
  const Style style = papers ? kInk : kMeasured;
  const bool interval = std::isfinite(point.low + point.high);
  if (interval) chart.traces.push_back({"", Mark::Spans, style, {point.low, point.high}, {y, y}});
  const std::string usual = papers ? "the paper's" : "ours";
  Trace mark{point.legend.empty() ? usual : point.legend,
             papers ? Mark::Rings : Mark::Points,
             style,
             {point.value},
             {y}};
  const bool bound = point.glyph == Glyph::LowerBound;
  if (bound) {
    mark.name = "at least this: stopped before learning";
    mark.mark = Mark::Points;
    mark.pattern = 2;
  }
  chart.traces.push_back(mark);

  const double end = interval ? point.high : point.value;
  if (panel.scale == Panel::Scale::Ratios) {
    const std::string words = bound ? fmt::format("over {:.1f}×", std::floor(10 * point.value) / 10)
                                    : fmt::format("{:.1f}×", point.value);
    chart.traces.push_back({words, Mark::Words, style, {end}, {y}});
    chart.x.covers.push_back(end * (bound ? 1.3 : 1.12));  // room for the words
  } else if (!point.label.empty()) {
    // A name goes on the side that faces away from the rest of its row.
    const bool leftmost = std::ranges::none_of(points, [&](const Plotted& other) {
      return other.row == point.row && other.value < point.value;
    });
    chart.traces.push_back(
        {point.label, leftmost ? Mark::WordsBefore : Mark::Words, style, {end}, {y}});
  }
}

Chart draw(const Panel& panel, const Points& points) {
  Chart chart{panel.title, {panel.axis}, {""}};
  chart.row_height = 42;  // for the paper's point and ours
  if (panel.scale == Panel::Scale::Ranks) {
    chart.x.covers = {0, 1};
    chart.x.ticks = {{0, "0 (least)"}, {0.5, "0.5"}, {1, "1 (most)"}};
  }
  if (panel.scale == Panel::Scale::Ratios) chart.traces.push_back({"", Mark::Rule, kGrey, {1}});
  for (const Plotted& point : points)
    add_point(chart, panel, point, place_of(point, points, chart.y.categories), points);
  if (panel.scale != Panel::Scale::Ratios) return chart;
  const int most = static_cast<int>(std::min(std::ranges::max(chart.x.covers), 1e6));
  for (int times = 1; times <= most; times += 1 + most / 7)
    chart.x.ticks.emplace_back(times, fmt::format("{}×", times));
  return chart;
}

}  // namespace

// A question's own panel follows that of the claim on which it bears.
Charts opening_picture(const Verdicts& verdicts) {
  std::vector<Verdicts> claims = by_claim(verdicts);
  std::ranges::stable_sort(claims, {}, [&](const Verdicts& one) {
    const std::string& beside = one[0].question ? one[0].bears_on : one[0].claim;
    return std::ranges::find(verdicts, beside, &Verdict::claim) - verdicts.begin();
  });
  Charts charts;
  for (const Verdicts& one : claims) {
    const std::optional<Panel>& panel = one[0].panel;
    if (!panel) continue;
    if (const Points points = points_of(one, verdicts); !points.empty())
      charts.push_back(draw(*panel, points));
  }
  return charts;
}

}  // namespace qkspec::bench
