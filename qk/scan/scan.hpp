// Checkpoints to heads tables.
#pragma once

#include <optional>

#include "qk/scan/options.hpp"
#include "qk/spectra/factors.hpp"
#include "qk/table/table.hpp"

namespace qkspec::scan {

/// The revision column of a scan of seeded Gaussian weights.
inline constexpr std::string_view kUntrained = "untrained";

struct Scan {
  Table heads;
  Table composition;
  Table eigenvalues;
  Table kernels;
};

/// Scans each revision of each model. With an output, the scan resumes after a kill, and the
/// tables and their provenance are saved at the end.
Scan run_scan(const ScanOptions& options, const std::optional<Path>& output);

}  // namespace qkspec::scan
