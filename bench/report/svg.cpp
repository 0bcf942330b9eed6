#include "bench/report/svg.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "bench/report/report.hpp"
#include "bench/report/scale.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

constexpr double kWidth = 440;
constexpr double kRight = kWidth - 14;
constexpr double kLetter = 7;         // a generous width for one
constexpr double kLabelLetter = 6.4;  // and a usual one
constexpr size_t kLongestName = 28;

// Okabe and Ito's colours, which stay apart under colour blindness.
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                              "#e69f00", "#56b4e9", "#111111", "#999999"};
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

const char* colour(Style style) { return kColours[style % kColours.size()]; }

// Cut at a character, not within one.
std::string shorten(std::string name) {
  if (name.size() <= kLongestName) return name;
  size_t end = kLongestName - 1;
  while (end > 0 && (name[end] & 0xC0) == 0x80) --end;
  return name.erase(end) + "…";
}

std::string text(double x, double y, const std::string& words, const char* attributes = "") {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)", x, y, attributes,
                     escape_xml(words));
}

// The element that draws `path` as this trace's mark.
std::string stroke(const Trace& trace, const std::string& path) {
  const char* dash = kDashes[trace.style % kDashes.size()];
  std::string look = R"(fill="none" stroke-width="2")";
  if (trace.mark == Mark::Line || trace.mark == Mark::Rule)
    look = fmt::format(R"(fill="none" stroke-width="1.4" stroke-dasharray="{}")",
                       trace.mark == Mark::Line ? dash : "4 3");
  if (trace.mark == Mark::Points)
    look = fmt::format(R"(fill="{}" fill-opacity=".55" stroke-width="{}")", colour(trace.style),
                       trace.style == kInk ? 1.8 : 1);
  if (trace.mark == Mark::Dots) look = R"(fill="none" stroke-width=".9" stroke-opacity=".8")";
  if (trace.mark == Mark::Band)
    look = R"(fill="none" stroke-width="6" stroke-linejoin="round" stroke-opacity=".4")";
  if (trace.mark == Mark::Columns) look = R"(stroke-width="6")";
  return fmt::format(R"(<path d="{}" stroke="{}" {}/>)", path, colour(trace.style), look) + '\n';
}

std::string symbol(const Trace& trace, double x, double y) {
  const std::string at = fmt::format("M{:.1f} {:.1f}", x, y);
  switch (trace.mark) {
    case Mark::Points:
      return at + kShapes[trace.style % kShapes.size()];
    case Mark::Dots:
      return at + kSmallShapes[trace.style % kSmallShapes.size()];
    case Mark::Ticks:
      return at + "m0-9v18";
    default:
      return at + "m-9 0h18";
  }
}

// From near white to dark blue, so that lightness alone carries the value.
std::string shade(double share) {
  if (std::isnan(share)) return "none";
  const auto blend = [&](double light, double dark) {
    return static_cast<int>(light + share * (dark - light));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", blend(240, 8), blend(246, 48), blend(252, 107));
}

class Plot {
 public:
  explicit Plot(const Chart& chart)
      : chart_(chart),
        x_(chart.x, gather(&Trace::x), has(Mark::Cells)),
        y_(chart.y, gather(&Trace::y), has(Mark::Cells)) {}

  std::string draw() {
    out_ = text(8, 18, chart_.title, R"(font-size="13" font-weight="bold")");
    has(Mark::Cells) ? colour_bar(chart_.traces[0]) : legend();
    size_t widest = 0;
    for (const auto& [value, label] : y_.ticks) widest = std::max(widest, shorten(label).size());
    left_ = (chart_.y.label.empty() ? 14 : 32) + kLetter * static_cast<double>(widest);
    const double height =
        chart_.y.categories.empty() ? 220 : 28 * static_cast<double>(y_.ticks.size());
    bottom_ = top_ + std::max(height, kLabelLetter * static_cast<double>(chart_.y.label.size()));
    x_.span(left_, kRight);
    y_.slotted() ? y_.span(top_, bottom_) : y_.span(bottom_, top_);
    axes();
    for (const Trace& trace : chart_.traces)
      trace.mark == Mark::Cells ? cells(trace) : marks(trace);
    return fmt::format(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {0} {1:.0f}\" width=\"{0}\" "
        "role=\"img\" "
        "aria-label=\"{2}\" font-family=\"sans-serif\" font-size=\"12\">\n<desc>{4}</desc>\n<rect "
        "width=\"100%\" "
        "height=\"100%\" fill=\"white\"/>\n{3}</svg>\n",
        kWidth, bottom_ + 44, escape_xml(chart_.title), out_, escape_xml(chart_.caption));
  }

 private:
  [[nodiscard]] bool has(Mark mark) const {
    return std::ranges::count(chart_.traces, mark, &Trace::mark) > 0;
  }

  [[nodiscard]] std::vector<double> gather(std::vector<double> Trace::*axis) const {
    std::vector<double> values;
    if (axis == &Trace::y && has(Mark::Columns)) values.push_back(0);
    for (const Trace& trace : chart_.traces)
      values.insert(values.end(), (trace.*axis).begin(), (trace.*axis).end());
    return values;
  }

  void legend() {
    std::set<std::string> named{""};
    double x = kWidth;
    for (const Trace& trace : chart_.traces) {
      if (!named.insert(trace.name).second) continue;
      const double width =
          34 + kLetter * static_cast<double>(std::min(trace.name.size(), 2 * kLongestName));
      if (x + width > kWidth) {
        x = 8;
        top_ += 19;
      }
      out_ += stroke(trace, symbol(trace, x + 9, top_ - 15)) + text(x + 22, top_ - 11, trace.name);
      x += width;
    }
  }

  static std::pair<double, double> range(const Trace& trace) {
    std::pair<double, double> ends(NAN, NAN);
    for (const double value : trace.values)
      ends = {std::fmin(ends.first, value), std::fmax(ends.second, value)};
    return ends;
  }

  void colour_bar(const Trace& trace) {
    top_ += 19;
    for (int i = 0; i <= 20; ++i)
      out_ += fmt::format(R"(<path d="M{} 28h8v11h-8z" fill="{}"/>)", 70 + 7 * i, shade(i / 20.0));
    out_ += text(64, 38, fmt::format("{:.2g}", range(trace).first), R"(text-anchor="end")") +
            text(224, 38, fmt::format("{:.2g}", range(trace).second));
  }

  void axes() {
    std::string grid;
    for (const auto& [value, label] : x_.ticks) {
      grid += fmt::format("M{:.1f} {}V{}", x_(value), top_, bottom_);
      out_ += text(x_(value), bottom_ + 15, label, R"(text-anchor="middle")");
    }
    for (const auto& [value, label] : y_.ticks) {
      grid += fmt::format("M{} {:.1f}H{}", left_, y_(value), kRight);
      out_ += text(left_ - 5, y_(value) + 4, shorten(label), R"(text-anchor="end")");
    }
    const double centre =
        std::min((left_ + kRight) / 2,
                 kWidth - kLabelLetter / 2 * static_cast<double>(chart_.x.label.size()));
    out_ +=
        fmt::format(
            "\n"
            "<path d=\"{}\" stroke=\"#e4e4e4\"/><path d=\"M{} {}V{}H{}\" fill=\"none\" stroke=\"#555\"/>\n",
            grid, left_, top_, bottom_, kRight) +
        text(centre, bottom_ + 34, chart_.x.label, R"(text-anchor="middle")") +
        text(-(top_ + bottom_) / 2, 17, chart_.y.label,
             R"x(text-anchor="middle" transform="rotate(-90)")x");
  }

  void marks(const Trace& trace) {
    std::string path;
    if (trace.mark == Mark::Rule && !trace.x.empty() && !std::isnan(x_(trace.x[0])))
      path = fmt::format("M{:.1f} {}V{}", x_(trace.x[0]), top_, bottom_);
    for (size_t i = 0; i < std::min(trace.x.size(), trace.y.size()); ++i) {
      const double x = x_(trace.x[i]);
      const double y = y_(trace.y[i]);
      if (std::isnan(x + y)) continue;
      if (trace.mark == Mark::Line || trace.mark == Mark::Band) {
        path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', x, y);
      } else {
        path += trace.mark == Mark::Columns ? fmt::format("M{:.1f} {:.1f}V{:.1f}", x, y_(0), y)
                                            : symbol(trace, x, y);
      }
    }
    if (!path.empty()) out_ += stroke(trace, path);
  }

  void cells(const Trace& trace) {
    const auto [low, high] = range(trace);
    for (size_t i = 0; i < trace.values.size(); ++i) {
      out_ += fmt::format(
          R"(<path d="M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}" fill="{4}"><title>{5}.{6}: {7:.3g}</title></path>)",
          x_(trace.x[i] - 0.5), y_(trace.y[i] - 0.5), x_(trace.x[i] + 0.5), y_(trace.y[i] + 0.5),
          shade((trace.values[i] - low) / std::fmax(high - low, 1e-300)), trace.y[i], trace.x[i],
          trace.values[i]);
    }
  }

  const Chart& chart_;
  Scale x_;
  Scale y_;
  double left_ = 0;
  double top_ = 30;
  double bottom_ = 0;
  std::string out_;
};

}  // namespace

std::string to_svg(const Chart& chart) { return Plot(chart).draw(); }

}  // namespace qkspec::bench
