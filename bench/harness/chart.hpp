// A chart as data. Claims say what to show, and bench/report draws it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "qk/support/names.hpp"

namespace qkspec::bench {

enum class Mark {
  Line,
  Points,
  Dots,         // small and translucent, for clouds
  Columns,      // up from the bottom
  Ticks,        // short upright strokes
  Rule,         // upright across the plot, at its one x
  Band,         // a wide pale line, for others to lie on
  Cells,        // of a grid of whole x and y, shaded by `values`
  Level,        // level across the plot, at its one y
  Rings,        // hollow circles
  Spans,        // a stroke between each pair of points
  Words,        // the trace's name, to the right of its one point
  WordsBefore,  // its name, to the left of that point
};
inline constexpr Names<Mark, 13> kMarks{
    "mark",
    {"line", "points", "dots", "columns", "ticks", "rule", "band", "cells", "level", "rings",
     "spans", "words", "words-before"}};

/// A colour, which means the same in every chart. Stored charts hold these numbers.
using Style = std::size_t;
inline constexpr Style kMeasured = 0;
inline constexpr Style kAgainst = 1;  // where a claim stops holding
inline constexpr Style kWithRope = 2;
inline constexpr Style kWithLearned = 3;
inline constexpr Style kWithAlibi = 4;
inline constexpr Style kMeasuredLight = 5;
inline constexpr Style kInk = 6;   // the paper's figures, and landmarks
inline constexpr Style kGrey = 7;  // background: a null, or the other heads
inline constexpr Style kMeasuredDark = 8;
inline constexpr Style kKeptSymmetric = 9;
inline constexpr Style kWithoutPhase = 10;
inline constexpr Style kControl = 11;  // an arm that tests the paper's penalty
inline constexpr Style kFall = 12;     // below the middle of a map's scale

struct Trace {
  std::string name;  // in the legend, once, unless it is empty
  Mark mark = Mark::Line;
  Style style = 0;
  std::vector<double> x{};
  std::vector<double> y{};
  std::vector<double> values{};
  /// Its shape or dash, so that colour is never the only cue. By default it follows the style.
  std::optional<std::size_t> pattern{};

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
  /// Ticks to use in place of round numbers.
  std::vector<std::pair<double, std::string>> ticks{};
};

/// A map's scale of colours: none at `blank`, and full at `reach` from it, or at the furthest
/// value.
struct Shading {
  double blank = 0;
  double reach = 1;
  bool both_ways = false;  // it is drawn below `blank` too, even if no value lies there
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
  Shading shading{};
  bool square = false;
  double row_height = 28;  // the least, in pixels, if its y axis has categories
};
using Charts = std::vector<Chart>;

}  // namespace qkspec::bench
