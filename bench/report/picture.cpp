#include "bench/report/picture.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/report/cells.hpp"

namespace qkspec::bench {
namespace {

struct Panel {
  const char* claim;
  const char* text_question;  // whose row is kept open until it is measured
  const char* title;
  // The title if the evidence says so: if this question limits the claim, or, if none is named, if
  // the claim holds.
  std::pair<const char*, const char*> answer;
  Axis x;
  double landmark = kMissing;
  bool ratios = false;  // each point has its value written beside it
};

std::array<Panel, 4> panels() {
  return {{{"clustering",
            "text-clustering",
            "1. Whose previous-token heads are rotational?",
            {"causal-mask", "1. Encoders are rotational even without RoPE"},
            {.label = "rotation, beside the model's other heads; a dot is a model",
             .covers = {0, 1},
             .ticks = {{0, "least"}, {0.5, "typical"}, {1, "most"}}}},
           {"co-emergence",
            "dense-co-emergence",
            "2. When does the rotation appear?",
            {"dense-co-emergence", "2. Seen closely, the rotation comes before induction"},
            {.label = "when the rotation appears; a thin bar is the uncertainty",
             .covers = {0, 1.2},
             .ticks = {{0, "start"}, {0.5, "halfway"}, {1, "induction"}}},
            1},
           {"formation-delay",
            "",
            "3. Does forbidding a pattern delay induction?",
            {"", "3. Every constraint delays induction"},
            {.label = "mean steps to induction; a bar spans all our runs", .covers = {0}}},
           {"symmetry-slowdown",
            "text-slowdown",
            "4. How much does symmetry slow learning?",
            {"penalty-gradient", "4. Much of the slowdown comes from the method"},
            {.label = "times slower, with 95% intervals", .covers = {0.9}, .whole = true},
            1,
            true}}};
}

Trace look_of(const Verdict& verdict) {
  if (verdict.bearing == Bearing::Limits) return {"limits the claim", Mark::Points, kAgainst};
  if (verdict.evidence == EvidenceKind::Author || verdict.evidence == EvidenceKind::Printed)
    return {"the paper's", Mark::Rings, kInk};
  return {"ours", Mark::Points, kMeasured};
}

double row_of(Chart& chart, const std::string& label) {
  std::vector<std::string>& rows = chart.y.categories;
  if (std::ranges::count(rows, label) == 0) rows.push_back(label);
  return static_cast<double>(std::ranges::find(rows, label) - rows.begin());
}

// Where the paper's points and ours share a row, the paper's lie above.
double offset_in_row(const Verdict& verdict, const std::string& row, const Verdicts& shown) {
  const bool shared = std::ranges::any_of(shown, [&](const Verdict& other) {
    return look_of(other).name != look_of(verdict).name &&
           std::ranges::count(other.plotted, row, &Plotted::row) > 0;
  });
  return !shared ? 0 : look_of(verdict).mark == Mark::Rings ? -0.17 : 0.17;
}

void add_points(Chart& chart, const Panel& panel, const Verdict& verdict, const Verdicts& shown) {
  Trace points = look_of(verdict);
  Trace spans{"", Mark::Spans, points.style};
  Trace bounds{.name = "at least this", .mark = Mark::Points, .style = points.style, .pattern = 2};

  for (const Plotted& point : verdict.plotted) {
    if (!std::isfinite(point.value)) continue;
    const double y = row_of(chart, point.row) + offset_in_row(verdict, point.row, shown);
    const bool bound = point.glyph == Glyph::LowerBound;
    const bool interval = std::isfinite(point.low + point.high);
    if (point.glyph == Glyph::Attention) {
      chart.traces.push_back(
          interval ? Trace{"head learns to look back",
                           Mark::Band,
                           kGrey,
                           {point.low, point.high},
                           {y, y}}
                   : Trace{"its attention stands out", Mark::Ticks, kGrey, {point.value}, {y}});
      continue;
    }
    (bound ? bounds : points).add(point.value, y);
    if (interval) {
      spans.add(point.low, y);
      spans.add(point.high, y);
    }
    if (!panel.ratios) continue;
    const double end = interval ? point.high : point.value;
    chart.traces.push_back({fmt::format("{}{:.1f}×", bound ? "over " : "",
                                        bound ? std::floor(10 * point.value) / 10 : point.value),
                            Mark::Words,
                            points.style,
                            {end},
                            {y}});
    chart.x.covers.push_back(end * (bound ? 1.3 : 1.12));  // room for the words
  }
  for (const Trace& trace : {spans, points, bounds}) {
    if (!trace.x.empty()) chart.traces.push_back(trace);
  }
}

// The printed numbers stand in for the author's tables only where those are missing.
Verdicts verdicts_of(const Panel& panel, const Verdicts& verdicts) {
  Verdicts shown;
  for (const Verdict& verdict : verdicts) {
    if (verdict.claim != panel.claim && verdict.bears_on != panel.claim) continue;
    if (verdict.evidence != EvidenceKind::Printed) {
      shown.push_back(verdict);
    } else if (const Verdict* authors = on_evidence(shown, EvidenceKind::Author);
               authors == nullptr || !authors->ran()) {
      shown.insert(shown.begin(), verdict);
    }
  }
  return shown;
}

const char* title_of(const Panel& panel, const Verdicts& shown) {
  const std::string question = panel.answer.first;
  bool answered = false;
  for (const Verdict& verdict : shown) {
    if (!verdict.ran() || verdict.claim != (question.empty() ? panel.claim : question)) continue;
    if (question.empty() ? answer_to(verdict) != "Yes" : verdict.bearing != Bearing::Limits)
      return panel.title;
    answered = true;
  }
  return answered ? panel.answer.second : panel.title;
}

}  // namespace

bool on_our_text_runs(const Verdict& verdict) {
  return verdict.evidence == EvidenceKind::Own &&
         std::ranges::count(panels(), verdict.claim, &Panel::text_question) > 0;
}

Charts opening_picture(const Verdicts& verdicts) {
  Charts charts;
  for (const Panel& panel : panels()) {
    const Verdicts shown = verdicts_of(panel, verdicts);
    Chart chart{title_of(panel, shown), panel.x, {""}};
    for (const Verdict& verdict : shown) add_points(chart, panel, verdict, shown);
    if (chart.traces.empty()) continue;
    for (const Verdict& verdict : shown) {
      if (!on_our_text_runs(verdict) || !verdict.plotted.empty()) continue;
      chart.traces.push_back({verdict.ran() ? "too few runs yet" : "not measured yet",
                              Mark::Words,
                              kGrey,
                              {panel.ratios ? 1.0 : 0.0},
                              {row_of(chart, "our models, on text")}});
    }
    if (!std::isnan(panel.landmark))
      chart.traces.insert(chart.traces.begin(), {"", Mark::Rule, kGrey, {panel.landmark}});
    charts.push_back(std::move(chart));
  }
  return charts;
}

}  // namespace qkspec::bench
