// A rule, applied again under other choices that would have been as reasonable.
#pragma once

#include <functional>

#include "bench/harness/checks.hpp"

namespace qkspec::bench {

/// What a rule concludes, with the observed value of the check that is named `shown`.
Choice try_rule(std::string label, const std::function<void(Checks&)>& rule,
                const std::string& shown, const Checks& blank);

}  // namespace qkspec::bench
