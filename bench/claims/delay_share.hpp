// What `placebo-control` and `symmetry-itself` share: where a third arm falls between free and sym.
#pragma once

#include "bench/harness/claim.hpp"

namespace qkspec::bench::claims {

/// The arms free, sym and `penalty`, under ape and rope, with formation read every 20 steps.
Needs arms_beside(const std::string& penalty);

/// Under ape, the 95% interval of `penalty` − (free + sym)/2 must be above 0 if `late`, and else
/// below. Its share of the delay and its ratio to free are reported, under rope too.
void check_against_midpoint(const Inputs& inputs, Checks& checks, const std::string& penalty,
                            bool late);

}  // namespace qkspec::bench::claims
