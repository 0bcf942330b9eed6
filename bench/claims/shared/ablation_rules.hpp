// The rules for figures from ablations.
#pragma once

#include "bench/evidence/measurements.hpp"
#include "bench/harness/checks.hpp"

namespace qkspec::bench {

/// Whether some heads were only screened, on fewer sequences than others.
bool screened(const ScannedModel& model, const std::string& effect);

/// Checks one head's effect against the printed "<prefix>loss before" and "<prefix>loss after".
/// The author's tables hold only the rise, which carries the rounding of both.
void rise_figures(Checks& checks, const std::string& prefix, const ScannedModel& model,
                  const std::string& effect, std::size_t row);

}  // namespace qkspec::bench
