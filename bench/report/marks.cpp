#include "bench/report/marks.hpp"

#include <array>
#include <cmath>

#include "bench/report/text.hpp"

namespace qkspec::bench {
namespace {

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

}  // namespace

std::string coloured(Style style) {
  style %= kColours.size();
  return fmt::format(R"(class="c{}" color="{}")", style, kColours[style][0]);
}

std::string dark_chart_rules(const std::string& scope) {
  std::string rules = fmt::format("{} .paper{{fill:#14171c}}", scope);
  for (std::size_t i = 0; i < kColours.size(); ++i)
    rules += fmt::format("{} .c{}{{color:{}}}", scope, i, kColours[i][1]);
  return rules;
}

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

std::string stroke(const Trace& trace, const std::string& path) {
  return fmt::format("<path d=\"{}\" {} stroke=\"currentColor\" {}/>\n", path,
                     coloured(trace.style), look_of(trace));
}

// A measured zero keeps a faint tint, which tells it from a head that was not measured.
std::string shaded_box(double left, double top, double right, double bottom, double share,
                       const std::string& tip) {
  if (std::isnan(share)) return "";
  const double strength = 0.05 + 0.95 * std::abs(share);
  return fmt::format(
      R"(<path d="M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}" {4} fill="currentColor" opacity="{5:.2f}">{6}</path>)",
      left, top, right, bottom, coloured(share < -0.01 ? kFall : kMeasured), strength,
      tip.empty() ? "" : "<title>" + escape_xml(tip) + "</title>");
}

std::string svg_text(double x, double y, const std::string& words, const std::string& attributes) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" fill="currentColor" {}>{}</text>)", x, y,
                     attributes, escape_xml(words));
}

}  // namespace qkspec::bench
