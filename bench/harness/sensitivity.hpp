// How far a conclusion can be pushed. None of this changes an outcome.
#pragma once

#include "bench/harness/checks.hpp"
#include "bench/harness/inputs.hpp"

namespace qkspec::bench {

using Rule = std::function<void(const Inputs&, Checks&)>;

/// What a rule concludes from these inputs, with the observed value of one of its checks.
Choice try_rule(std::string label, const Rule& rule, const std::string& shown, const Inputs& inputs,
                const Checks& blank);

/// A rule on formation steps, under other definitions of formation, other evaluation intervals,
/// and without each seed. It reads the record, and no live run.
std::vector<Sensitivity> vary_formation(const Rule& rule, const std::string& shown, Inputs inputs,
                                        const Checks& blank);

}  // namespace qkspec::bench
