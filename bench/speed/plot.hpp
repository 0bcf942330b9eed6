#pragma once

#include "qk/table/table.hpp"

namespace qkspec::bench {

/// bench-eigen's summary as SVG: for each set of matrices, a bar for each solver's speed against
/// the fastest peer, labelled with its time and error.
std::string solver_plot(const Table& summary, const std::string& machine);

}  // namespace qkspec::bench
