#include "bench/report/svg.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <array>
#include "bench/report/scale.hpp"
#include "bench/report/text.hpp"
#include "qk/support/contains.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

constexpr double kWidth = 420;
constexpr double kRight = kWidth - 18;
constexpr double kLetter = 6.8;  // a generous width for one
constexpr double kLine = 14;
constexpr size_t kLabelLetters = 22;  // in a line of a row's label
constexpr size_t kLineLetters = 56;   // in a line across the chart
constexpr const char* kCentred = R"(text-anchor="middle")";
constexpr const char* kFlushRight = R"(text-anchor="end")";

// For each style, on a light and on a dark page. Most are Okabe and Ito's, which stay apart under
// colour blindness.
constexpr std::array<std::array<const char*, 2>, 13> kColours{{{"#0072b2", "#4aa8ee"},
                                                               {"#c85200", "#ff9248"},
                                                               {"#009e73", "#2fc79c"},
                                                               {"#cc79a7", "#e59cc4"},
                                                               {"#a39200", "#d6c43a"},
                                                               {"#56b4e9", "#b5e2fb"},
                                                               {"#111111", "#eeeeee"},
                                                               {"#8a8a8a", "#8f8f8f"},
                                                               {"#08306b", "#7583f0"},
                                                               {"#6a3d9a", "#b28cf0"},
                                                               {"#8c564b", "#c9998a"},
                                                               {"#4d6b6b", "#9dbdbd"},
                                                               {"#a50f3c", "#ff6b8f"}}};
constexpr std::array kDashes{"none", "6 3", "2 2", "8 2 2 2", "12 3", "4 2 1 2 1 2", "1 4", "3 6"};
// Around the point: a disc, a square, a triangle, a diamond, a triangle upside down, a plus, a
// cross and a bar.
constexpr std::array kShapes{"m-3.6 0a3.6 3.6 0 1 0 7.2 0a3.6 3.6 0 1 0-7.2 0",
                             "m-3.2-3.2h6.4v6.4h-6.4z",
                             "m0-4.4l4.2 7.4h-8.4z",
                             "m0-4.4l4.4 4.4-4.4 4.4-4.4-4.4z",
                             "m0 4.4l4.2-7.4h-8.4z",
                             "m-4.4 0h8.8m-4.4-4.4v8.8",
                             "m-4-4l8 8m0-8l-8 8",
                             "m-4-1.5h8v3h-8z"};
constexpr std::array kSmallShapes{"m-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
                                  "m-1.8-1.8h3.6v3.6h-3.6z",
                                  "m0-2.5l2.4 4.2h-4.8z",
                                  "m0-2.5l2.5 2.5-2.5 2.5-2.5-2.5z",
                                  "m0 2.5l2.4-4.2h-4.8z",
                                  "m-2.6 0h5.2m-2.6-2.6v5.2",
                                  "m-2-2l4 4m0-4l-4 4",
                                  "m-2.4-.8h4.8v1.6h-4.8z"};

std::size_t pattern_of(const Trace& trace) {
  const std::size_t usual = trace.style == kMeasuredLight  ? 1
                            : trace.style == kMeasuredDark ? 2
                                                           : trace.style;
  return trace.pattern.value_or(usual) % kShapes.size();
}

std::string look_of(const Trace& trace) {
  switch (trace.mark) {
    case Mark::Line:
      return fmt::format(R"(fill="none" stroke-width="1.6" stroke-dasharray="{}")",
                         kDashes[pattern_of(trace)]);
    case Mark::Rule:
    case Mark::Level:
      return R"(fill="none" stroke-width="1.2" stroke-dasharray="4 3")";
    case Mark::Points:
      return fmt::format(R"(fill="currentColor" fill-opacity=".6" stroke-width="{}")",
                         trace.style == kInk ? 1.8 : 1);
    case Mark::Rings:
      return R"(fill="none" stroke-width="1.3")";
    case Mark::Dots:
      return R"(fill="none" stroke-width=".9" stroke-opacity=".8")";
    case Mark::Band:
      return R"(fill="none" stroke-width="6" stroke-linejoin="round" stroke-opacity=".4")";
    case Mark::Columns:
      return R"(stroke-width="6")";
    default:
      return R"(fill="none" stroke-width="1.8")";
  }
}

// The attributes that give an element this style's colour as its currentColor.
std::string coloured(Style style) {
  style %= kColours.size();
  return fmt::format(R"(class="c{}" color="{}")", style, kColours[style][0]);
}

// The path of the trace's mark at one point, as in a legend.
std::string symbol(const Trace& trace, double x, double y) {
  const std::string at = fmt::format("M{:.1f} {:.1f}", x, y);
  switch (trace.mark) {
    case Mark::Points:
      return at + kShapes[pattern_of(trace)];
    case Mark::Rings:
      return at + kShapes[0];
    case Mark::Dots:
      return at + kSmallShapes[pattern_of(trace)];
    case Mark::Ticks:
      return at + "m0-8v16";
    default:
      return at + "m-9 0h18";
  }
}

// The element that draws `path` as this trace's mark.
std::string stroke(const Trace& trace, const std::string& path) {
  return fmt::format("<path d=\"{}\" {} stroke=\"currentColor\" {}/>\n", path,
                     coloured(trace.style), look_of(trace));
}

// A rectangle of a map, whose `share` of the scale is from −1 to 1, with words for a pointer.
// A measured zero keeps a faint tint, which tells it from a head that was not measured.
std::string shaded_box(double left, double top, double right, double bottom, double share,
                       const std::string& tip = "") {
  if (std::isnan(share)) return "";
  const double strength = 0.05 + 0.95 * std::abs(share);
  return fmt::format(
      R"(<path d="M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}" {4} fill="currentColor" opacity="{5:.2f}">{6}</path>)",
      left, top, right, bottom, coloured(share < -0.01 ? kFall : kMeasured), strength,
      tip.empty() ? "" : "<title>" + escape_xml(tip) + "</title>");
}

std::string svg_text(double x, double y, const std::string& words,
                     const std::string& attributes = "") {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" fill="currentColor" {}>{}</text>)", x, y,
                     attributes, escape_xml(words));
}

double width_of(const std::string& text) { return kLetter * static_cast<double>(letters(text)); }

class Plot {
 public:
  explicit Plot(const Chart& chart)
      : chart_(chart),
        x_(chart.x, gather(&Trace::x), has(Mark::Cells)),
        y_(chart.y, gather(&Trace::y), has(Mark::Cells)) {
    top_ = 14 + lines(8, 18, chart.title, kLineLetters, R"(font-size="13" font-weight="bold")");
    has(Mark::Cells) ? colour_bar(chart.traces[0]) : legend();
    place();
    axes();
    for (const Trace& trace : chart.traces) trace.mark == Mark::Cells ? cells(trace) : marks(trace);
  }

  std::string markup;
  double height = 0;

 private:
  [[nodiscard]] bool has(Mark mark) const { return contains(chart_.traces, mark, &Trace::mark); }

  [[nodiscard]] std::vector<double> gather(std::vector<double> Trace::*axis) const {
    std::vector<double> values;
    if (axis == &Trace::y && has(Mark::Columns)) values.push_back(0);
    for (const Trace& trace : chart_.traces)
      values.insert(values.end(), (trace.*axis).begin(), (trace.*axis).end());
    return values;
  }

  // Returns the height that they take.
  double lines(double x, double y, const std::string& text, size_t width, const char* look = "") {
    double taken = 0;
    for (const std::string& line : break_lines(text, width)) {
      markup += svg_text(x, y + taken, line, look);
      taken += kLine;
    }
    return taken;
  }

  void legend() {
    std::set<std::string> named{""};
    double x = kWidth;
    for (const Trace& trace : chart_.traces) {
      if (trace.mark == Mark::Words || trace.mark == Mark::WordsBefore ||
          !named.insert(trace.name).second)
        continue;
      const double width = 36 + 0.9 * width_of(trace.name);
      if (x + width > kWidth) {
        x = 8;
        top_ += 19;
      }
      markup += stroke(trace, symbol(trace, x + 9, top_ - 15));
      top_ += lines(x + 22, top_ - 11, trace.name, kLineLetters) - kLine;
      x += width;
    }
  }

  void colour_bar(const Trace& trace) {
    auto [blank, reach, both_ways] = chart_.shading;
    for (const double value : trace.values) {
      if (std::isfinite(value)) reach = std::max(reach, std::abs(value - blank));
    }
    both_ways |= std::ranges::any_of(
        trace.values, [from = blank - 0.01 * reach](double value) { return value < from; });
    reach_ = reach;
    for (int i = 0; i <= 20; ++i)
      markup +=
          shaded_box(70 + 7 * i, top_, 77 + 7 * i, top_ + 11, both_ways ? i / 10.0 - 1 : i / 20.0);
    markup += svg_text(64, top_ + 10, fmt::format("{:.2g}", both_ways ? blank - reach : blank),
                       kFlushRight) +
              svg_text(224, top_ + 10, fmt::format("{:.2g}", blank + reach));
    top_ += 21;
  }

  // The margin and the rows grow to fit their labels.
  void place() {
    double widest = 0;
    double row = chart_.row_height;
    for (const auto& [value, label] : y_.ticks) {
      const std::vector<std::string> parts = break_lines(label, kLabelLetters);
      for (const std::string& part : parts) widest = std::max(widest, width_of(part));
      row = std::max(row, 4 + kLine * static_cast<double>(parts.size()));
    }
    left_ = (chart_.y.label.empty() ? 14 : 32) + widest;
    const double tall =
        chart_.y.categories.empty() ? 220 : row * static_cast<double>(y_.ticks.size());
    bottom_ = top_ + std::max(chart_.square ? 260 : tall, 0.9 * width_of(chart_.y.label));
    right_ = chart_.square ? left_ + bottom_ - top_ : kRight;
    x_.span(left_, right_);
    y_.slotted() ? y_.span(top_, bottom_) : y_.span(bottom_, top_);
  }

  void axes() {
    std::string grid;
    for (const auto& [value, label] : x_.ticks) {
      grid += fmt::format("M{:.1f} {:.1f}V{:.1f}", x_(value), top_, bottom_);
      markup += svg_text(std::min(x_(value), kWidth - width_of(label) / 2), bottom_ + 15, label,
                         kCentred);
    }
    for (const auto& [value, label] : y_.ticks) {
      grid += fmt::format("M{:.1f} {:.1f}H{:.1f}", left_, y_(value), right_);
      const auto more = static_cast<double>(break_lines(label, kLabelLetters).size() - 1);
      lines(left_ - 5, y_(value) + 4 - kLine / 2 * more, label, kLabelLetters, kFlushRight);
    }
    markup += fmt::format(
        "\n<g fill=\"none\" stroke=\"currentColor\"><path d=\"{}\" opacity=\".12\"/>"
        "<path d=\"M{:.1f} {:.1f}V{:.1f}H{:.1f}\" opacity=\".6\"/></g>\n",
        has(Mark::Cells) ? "" : grid, left_, top_, bottom_, right_);
    const double half = std::min(width_of(chart_.x.label), kWidth) / 2;
    height = bottom_ + 30 +
             lines(std::clamp((left_ + right_) / 2, half, kWidth - half), bottom_ + 33,
                   chart_.x.label, kLineLetters + 4, kCentred);
    markup += svg_text(-(top_ + bottom_) / 2, 17, chart_.y.label,
                       R"x(text-anchor="middle" transform="rotate(-90)")x");
  }

  void marks(const Trace& trace) {
    std::string path;
    if (trace.mark == Mark::Rule && !trace.x.empty() && !std::isnan(x_(trace.x[0])))
      path = fmt::format("M{:.1f} {:.1f}V{:.1f}", x_(trace.x[0]), top_, bottom_);
    if (trace.mark == Mark::Level && !trace.y.empty() && !std::isnan(y_(trace.y[0])))
      path = fmt::format("M{:.1f} {:.1f}H{:.1f}", left_, y_(trace.y[0]), right_);
    for (size_t i = 0; i < std::min(trace.x.size(), trace.y.size()); ++i) {
      const double x = x_(trace.x[i]);
      const double y = y_(trace.y[i]);
      if (std::isnan(x + y)) continue;
      if (trace.mark == Mark::Words) {
        markup += svg_text(std::min(x + 7, kWidth - width_of(trace.name)), y + 4, trace.name,
                           coloured(trace.style));
      } else if (trace.mark == Mark::WordsBefore) {
        markup += svg_text(x - 7, y + 4, trace.name, coloured(trace.style) + ' ' + kFlushRight);
      } else if (trace.mark == Mark::Line || trace.mark == Mark::Band ||
                 trace.mark == Mark::Spans) {
        const bool starts = path.empty() || (trace.mark == Mark::Spans && i % 2 == 0);
        path += fmt::format("{}{:.1f} {:.1f}", starts ? 'M' : 'L', x, y);
      } else {
        path += trace.mark == Mark::Columns ? fmt::format("M{:.1f} {:.1f}V{:.1f}", x, y_(0), y)
                                            : symbol(trace, x, y);
      }
    }
    if (trace.mark == Mark::Line && !path.empty() && path.find('L') == std::string::npos)
      path += "m-4 0h8";  // a line of one point
    if (!path.empty()) markup += stroke(trace, path);
  }

  void cells(const Trace& trace) {
    for (size_t i = 0; i < std::min({trace.values.size(), trace.x.size(), trace.y.size()}); ++i) {
      if (!std::isfinite(trace.x[i] + trace.y[i] + trace.values[i])) continue;
      markup += shaded_box(x_(trace.x[i] - 0.48), y_(trace.y[i] - 0.48), x_(trace.x[i] + 0.48),
                           y_(trace.y[i] + 0.48), (trace.values[i] - chart_.shading.blank) / reach_,
                           fmt::format("{}.{}: {:.3g}", trace.y[i], trace.x[i], trace.values[i]));
    }
  }

  const Chart& chart_;
  Scale x_;
  Scale y_;
  double left_ = 0;
  double right_ = 0;
  double top_ = 0;
  double bottom_ = 0;
  double reach_ = 1;
};

std::string svg_document(double width, double height, const std::string& title,
                         const std::string& description, const std::string& markup) {
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {0} {1:.0f}\" width=\"{0}\" role=\"img\" "
      "aria-label=\"{2}\" font-family=\"Helvetica,Arial,sans-serif\" font-size=\"12\">\n<desc>{3}</desc>\n"
      "<rect class=\"paper\" width=\"100%\" height=\"100%\" rx=\"6\" fill=\"white\"/>\n<g {4}>{5}</g></svg>\n",
      width, height, escape_xml(title), escape_xml(description), coloured(kInk), markup);
}

}  // namespace

std::string dark_chart_rules(const std::string& scope) {
  std::string rules = fmt::format("{} .paper{{fill:#14171c}}", scope);
  for (std::size_t i = 0; i < kColours.size(); ++i)
    rules += fmt::format("{} .c{}{{color:{}}}", scope, i, kColours[i][1]);
  return rules;
}

std::string to_svg(const Chart& chart) {
  const Plot plot(chart);
  return svg_document(kWidth, plot.height, chart.title, chart.caption, plot.markup);
}

std::string to_svg(const Charts& panels, size_t columns) {
  std::string markup =
      fmt::format("<style>@media(prefers-color-scheme:dark){{{}}}</style>\n", dark_chart_rules(""));
  std::string titles;
  std::string captions;
  double top = 0;
  double bottom = 0;
  for (size_t i = 0; i < panels.size(); ++i) {
    if (i % columns == 0) top = bottom + 6;
    const Plot plot(panels[i]);
    markup += fmt::format("<g transform=\"translate({} {:.0f})\">{}</g>\n",
                          kWidth * static_cast<double>(i % columns), top, plot.markup);
    bottom = std::max(bottom, top + plot.height);
    titles += panels[i].title + ' ';
    captions += panels[i].caption + ' ';
  }
  return svg_document(kWidth * static_cast<double>(columns), bottom, titles, captions, markup);
}

}  // namespace qkspec::bench
