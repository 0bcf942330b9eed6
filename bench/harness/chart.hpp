// A chart as data. Claims say what to show, and bench/report draws it.
#pragma once

#include <string>
#include <vector>

#include "qk/support/names.hpp"

namespace qkspec::bench {

enum class Mark {
  Line,
  Points,
  Dots,     // small and translucent, for clouds
  Columns,  // up from the bottom
  Ticks,    // short upright strokes
  Rule,     // upright across the plot, at its one x
  Band,     // a wide pale line, for others to lie on
  Cells,    // of a grid of whole x and y, shaded by `values`
};
inline constexpr Names<Mark, 8> kMarks{
    "mark", {"line", "points", "dots", "columns", "ticks", "rule", "band", "cells"}};

/// Chooses a colour and, so that colour is never the only cue, a shape or a dash.
using Style = std::size_t;
inline constexpr Style kInk = 6;
inline constexpr Style kGrey = 7;

struct Trace {
  std::string name;  // in the legend, once, unless it is empty
  Mark mark = Mark::Line;
  Style style = 0;
  std::vector<double> x{};
  std::vector<double> y{};
  std::vector<double> values{};

  void add(double at_x, double at_y) {
    x.push_back(at_x);
    y.push_back(at_y);
  }
};

struct Axis {
  std::string label;
  bool logarithmic = false;
  /// Names for 0, 1, …: from the left, or from the top down.
  std::vector<std::string> categories{};
  /// Values that it must reach, beside those of the traces.
  std::vector<double> covers{};
  bool whole = false;  // ticks only at whole numbers
};

struct Chart {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Trace> traces{};
  /// If it is also saved as an SVG file, the start of its name. It must then show only summaries
  /// of the author's data, which may be published.
  std::string file{};
  /// What to see in it.
  std::string caption{};
};
using Charts = std::vector<Chart>;

}  // namespace qkspec::bench
