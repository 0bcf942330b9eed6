// Checkpoints to tables.
#pragma once

#include <optional>

#include "qk/eig/eig.hpp"
#include "qk/support/files.hpp"
#include "qk/table/table.hpp"

namespace qkspec::scan {

/// The revision column of a scan of seeded Gaussian weights.
inline constexpr std::string_view kUntrained = "untrained";

struct ScanOptions {
  std::vector<std::string> models;
  std::vector<std::string> revisions{};
  /// Measures seeded Gaussian queries and keys of each model's shape, in place of its own.
  bool untrained = false;
  std::size_t null_draws = 0;
  std::uint64_t seed = 0;
  eig::Solver solver = eig::kDefaultSolver;
};

struct Scan {
  Table heads;
  Table composition;
  Table eigenvalues;
};

/// Scans each revision of each model. With an output, the scan resumes after a kill, and the
/// tables and their provenance are saved at the end.
Scan run_scan(const ScanOptions& options, const std::optional<Path>& output);

}  // namespace qkspec::scan
