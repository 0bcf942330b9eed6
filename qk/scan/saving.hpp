// A scan's files: the heads table, the long tables beside it, and the provenance of each.
#pragma once

#include "qk/scan/scan.hpp"
#include "qk/support/outputs.hpp"

namespace qkspec::scan {

/// Where the composition, the eigenvalues or the kernels go. Those of h.csv are in h.kernels.csv.
/// Any other ending is kept, so those of h.txt are in h.txt.kernels.csv.
Path long_table(const Path& heads, schema::TableKind kind);

/// All that save_scan may write or remove. Fails if a long table's name is taken by a file that
/// does not belong to `output`.
Paths scan_paths(const Path& output);
/// Replaces the whole set, and removes an earlier scan's long tables that this one lacks.
void save_scan(const Path& output, const Scan& scan, const Row& facts);

}  // namespace qkspec::scan
