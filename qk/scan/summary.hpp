// What a researcher wants first from an effects table.
#pragma once

#include "qk/schema/tables.hpp"

namespace qkspec::scan {

/// For each checkpoint and effect, the heads that matter most.
std::string summarise_effects(const Table& table);

}  // namespace qkspec::scan
