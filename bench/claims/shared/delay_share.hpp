// What `placebo-control` and `symmetry-itself` share: where a third arm falls between free and sym.
#pragma once

#include "bench/harness/claim.hpp"

namespace qkspec::bench::claims {

/// The arms free, sym and `control`, under ape and rope.
std::vector<Recipe> arms_beside(toy::Arm control);

/// Under ape, the 95% interval of `penalty` − (free + sym)/2 must be above 0 if `late`, and else
/// below. Its share of the delay and its ratio to free are reported, under rope too.
void check_against_midpoint(Evidence& evidence, Checks& checks, toy::Arm control, bool late);

}  // namespace qkspec::bench::claims
