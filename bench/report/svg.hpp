#pragma once

#include "bench/harness/figure.hpp"

namespace qkspec::bench {

/// A whole SVG document, which also serves inline in HTML.
std::string to_svg(const Figure& figure);

}  // namespace qkspec::bench
