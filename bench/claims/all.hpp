#pragma once

#include "bench/harness/claim.hpp"
#include "bench/plan/plan.hpp"

namespace qkspec::bench {

/// The four headline claims come first, and our own questions last.
Labels claim_ids();
/// The claims with these ids, or all if there are none.
std::vector<Claim> select_claims(const Labels& ids, bool only_headline = false);
/// All that these claims need.
Needs needs_of(const Labels& ids);
/// Those of the selected jobs that these claims need, or all of them if no claim is named.
Jobs jobs_for(const Labels& ids, JobFilter selection);

}  // namespace qkspec::bench
