// What `placebo-control` and `symmetry-itself` share: where a third arm falls between free and sym.
#pragma once

#include "bench/harness/claim.hpp"

namespace qkspec::bench::claims {

/// Under ape, the 95% interval of `control` − (free + sym)/2 must be above 0 if `late`, and else
/// below, at both thresholds. Its share of the delay and its ratio to free are reported, under rope
/// too.
void check_against_midpoint(Evidence& evidence, Checks& checks, train::Arm control, bool late);
Charts midpoint_charts(Evidence& evidence, train::Arm control);

}  // namespace qkspec::bench::claims
