// What the three questions on real text share.
#pragma once

#include "bench/claims/shared/training_rules.hpp"
#include "bench/harness/claim.hpp"

namespace qkspec::bench {

inline const Recipe kTextRopeFree = train::text_recipe(Positions::Rope, train::Arm::Free);
inline const Recipe kTextApeFree = train::text_recipe(Positions::Ape, train::Arm::Free);

/// Every finding says how little was tried.
inline constexpr const char* kOnOneText = "in 4-layer models of a million parameters, on one text";

/// The head with the highest `prev` at a run's last evaluation.
std::size_t eventual_head(const Run& run);
/// That head's percentile among all heads, by a measure, at each evaluation.
std::vector<double> eventual_percentiles(const Run& run, const std::string& measure);

/// The finding on all runs. On some of them it says so, and gives `found`, if any, as provisional.
void text_finding(Checks& checks, const RunSet& runs, const std::string& found);

}  // namespace qkspec::bench
