#pragma once

#include "bench/harness/chart.hpp"

namespace qkspec::bench {

/// A whole SVG document, which also serves inline in HTML.
std::string to_svg(const Chart& chart);

}  // namespace qkspec::bench
