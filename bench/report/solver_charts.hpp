// The race of the eigenvalue solvers, drawn from bench-eigen's two tables.
#pragma once

#include "bench/harness/chart.hpp"
#include "qk/support/files.hpp"
#include "qk/table/table.hpp"

namespace qkspec::bench {

/// Each solver's speed against the fastest peer's.
Chart solver_race(const Table& summary);
/// The digits that each solver keeps, on each hard kind of matrix.
Chart solver_accuracy(const Table& grades);

/// race.accuracy.csv for race.csv, and likewise for a plot.
Path accuracy_path(const Path& beside);

/// Both, as HTML. `folder` is searched for bench-eigen.csv, and then the folder `reference` beside
/// it.
std::string solver_section(const Path& folder);

}  // namespace qkspec::bench
