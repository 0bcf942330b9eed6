#include "bench/harness/sensitivity.hpp"

namespace qkspec::bench {

Choice try_rule(std::string label, const std::function<void(Checks&)>& rule,
                const std::string& shown, const Checks& blank) {
  Checks checks = blank;
  rule(checks);
  Verdict verdict;
  checks.conclude(verdict);
  Choice choice{std::move(label), checks.decision()};
  for (const Check& check : verdict.checks) {
    if (check.name == shown) choice.value = check.observed;
  }
  return choice;
}

}  // namespace qkspec::bench
