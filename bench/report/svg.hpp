#pragma once

#include "bench/harness/chart.hpp"

namespace qkspec::bench {

/// A whole SVG document, which also serves inline in HTML.
std::string to_svg(const Chart& chart);
/// Several charts as one picture, which is dark for a reader who prefers that.
std::string to_svg(const Charts& panels, std::size_t columns);

/// CSS that fits the charts inside `scope` to a dark background.
std::string dark_chart_rules(const std::string& scope);

}  // namespace qkspec::bench
