// A document's charts as files of their own: an SVG each, and its points as CSV.
#pragma once

#include "bench/report/document.hpp"
#include "qk/support/outputs.hpp"
#include "qk/table/table.hpp"

namespace qkspec::bench {

/// Each is named after its title, and where two share a title also after the headings above it.
std::vector<Figure> figures_of(const Document& document);

/// A row for each point: its trace's number, name and mark, x, y, a cell's value, and the name of
/// its row if the chart has rows.
Table points_of(const Chart& chart);

/// NAME.svg and NAME.csv. The user has named only the folder, so this fails if either exists and
/// is not a figure that qkspec wrote.
Paths figure_paths(const Path& folder, const std::string& name);
/// Replaces nothing unless all can be written.
void write_figures(const Path& folder, const std::vector<Figure>& figures);

}  // namespace qkspec::bench
