#pragma once

#include "bench/harness/claim.hpp"

namespace qkspec::bench {

/// The claims with these ids, or all if there are none; the four headline claims come first, and
/// our own questions last.
std::vector<Claim> select_claims(const std::vector<std::string>& ids);

}  // namespace qkspec::bench
