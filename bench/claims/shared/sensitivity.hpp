// How far a conclusion can be pushed. None of this changes an outcome.
#pragma once

#include <functional>

#include "bench/harness/claim.hpp"

namespace qkspec::bench {

/// What a rule concludes, with the observed value of one of its checks.
Choice try_rule(std::string label, const std::function<void(Checks&)>& rule,
                const std::string& shown, const Checks& blank);

/// A rule on the grid's formation steps, under other definitions of formation, other evaluation
/// intervals, and without each seed, or of more than 30 only some. It reads no live run.
std::vector<Sensitivity> vary_formation(void (*rule)(Evidence&, Checks&), const std::string& shown,
                                        Evidence evidence, const Checks& blank);

}  // namespace qkspec::bench
