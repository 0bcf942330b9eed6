// How a trace looks in SVG: its colour, and its shape or dash.
#pragma once

#include "bench/harness/chart.hpp"

namespace qkspec::bench {

/// The attributes that give an element this style's colour as its currentColor.
std::string coloured(Style style);
/// CSS that fits the charts inside `scope` to a dark background.
std::string dark_chart_rules(const std::string& scope);

/// The path of the trace's mark at one point, as in a legend.
std::string symbol(const Trace& trace, double x, double y);
/// The element that draws `path` as this trace's mark.
std::string stroke(const Trace& trace, const std::string& path);
/// A rectangle of a map, whose `share` of the scale is from −1 to 1, with words for a pointer.
std::string shaded_box(double left, double top, double right, double bottom, double share,
                       const std::string& tip = "");
std::string svg_text(double x, double y, const std::string& words,
                     const std::string& attributes = "");

}  // namespace qkspec::bench
