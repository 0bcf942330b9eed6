// What `placebo-control` and `symmetry-itself` share: where a third arm falls between free and sym.
#pragma once

#include "bench/claims/shared/training_rules.hpp"

namespace qkspec::bench::claims {

/// The free, sym and control arms, under ape and under rope.
Arms arms_beside(train::Arm control);

enum class Side { Before, After };

/// Under ape, the 95% interval of `control` − (free + sym)/2 must lie on that side of 0, at both
/// thresholds. Its share of the delay and its ratio to free are reported, under rope too. Returns
/// its share under ape at each threshold, as words, or nothing if one cannot be read.
std::optional<std::array<std::string, 2>> check_against_midpoint(
    const Evidence& evidence, Checks& checks, train::Arm control, Side side,
    Thresholds thresholds = kThresholds);
Sensitivities vary_midpoint(const Evidence& evidence, const Checks& blank, train::Arm control,
                            Side side);
Charts midpoint_charts(const Evidence& evidence, train::Arm control);

}  // namespace qkspec::bench::claims
