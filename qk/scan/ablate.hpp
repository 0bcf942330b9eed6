// Checkpoints to effects tables.
#pragma once

#include "qk/scan/options.hpp"

namespace qkspec::scan {

/// With an output, the work resumes after a kill, and the table and its provenance are saved.
Table run_ablation(const AblateOptions& options, const std::optional<Path>& output);

}  // namespace qkspec::scan
