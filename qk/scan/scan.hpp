// Checkpoints to heads tables.
#pragma once

#include <optional>

#include "qk/scan/in_memory.hpp"
#include "qk/scan/options.hpp"
#include "qk/schema/tables.hpp"
#include "qk/spectra/factors.hpp"
#include "qk/table/table.hpp"

namespace qkspec::scan {

struct Scan {
  Table heads;
  Table composition;
  Table eigenvalues;
  Table kernels;
  Row provenance{};  // what is saved beside the tables
};

/// Scans each revision of each model. With an output, the scan resumes after a kill, and the
/// tables and their provenance are saved at the end.
Scan run_scan(ScanOptions options, const std::optional<Path>& output, const InMemory& given = {});

/// The files on disk of the models that such a scan reads. No output may replace them.
std::vector<Path> files_of_models(const ScanOptions& options);

/// A head's operator is M = query·keyᵀ. Each factor is d × k, with the norm folded in.
struct HeadFactors {
  spectra::Matrix query;
  spectra::Matrix key;
};
/// The factors of these heads in the stack that `source` is set to. stacks_of gives the other
/// stacks.
std::vector<HeadFactors> head_factors(const checkpoint::Source& source,
                                      const std::vector<spectra::HeadIndex>& heads);

}  // namespace qkspec::scan
