// A user's own tables, drawn as HTML with inline SVG. It has no script, and fetches nothing.
#pragma once

#include <string>
#include <vector>

#include "qk/table/table.hpp"

namespace qkspec::bench {

struct Html {
  std::string page;      // a whole document, to save as a file
  std::string fragment;  // one element, whose styles touch nothing outside it: for a notebook
};

/// Draws tables of any kind that qkspec makes, which it tells apart by their columns: heads,
/// eigenvalues, kernels, effects and training runs. Eigenvalues and kernels follow their heads
/// table in the list. A model at several steps is drawn through training, and two models of one
/// shape are compared head by head. Errors name a table by its `source`.
Html draw_tables(const std::vector<Table>& tables);

/// One scan alone: its maps, and its top heads' spectra and kernels. The last two may be empty.
Html draw_inspection(const Table& heads, const Table& eigenvalues, const Table& kernels);

}  // namespace qkspec::bench
