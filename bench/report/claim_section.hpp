#pragma once

#include "bench/harness/verdict.hpp"

namespace qkspec::bench {

/// One claim's or question's part of the report: for each kind of evidence its answer and its
/// charts, with the checks folded away.
std::string claim_section(Verdicts one);

}  // namespace qkspec::bench
