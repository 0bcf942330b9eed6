// Checkpoints to effects tables.
#pragma once

#include "qk/scan/in_memory.hpp"
#include "qk/scan/options.hpp"

namespace qkspec::scan {

struct Effects {
  Table table;
  Row provenance;  // what is saved beside the table
};

/// With an output, the work resumes after a kill, and the table and its provenance are saved.
Effects run_ablation(AblateOptions options, const std::optional<Path>& output,
                     const InMemory& in_memory = {});

/// The options, but for the models, that measure just this column of an effects table.
AblateOptions options_for_effect(const std::string& column);

}  // namespace qkspec::scan
