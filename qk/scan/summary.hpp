// What a researcher wants first from a heads table or an effects table.
#pragma once

#include "qk/schema/tables.hpp"

namespace qkspec::scan {

/// For each checkpoint, its top previous-token and induction heads, and its fingerprint. Empty for
/// a scan of weights alone.
std::string summarise_heads(const Table& heads);
/// For each checkpoint and effect, the heads that matter most.
std::string summarise_effects(const Table& effects);

}  // namespace qkspec::scan
