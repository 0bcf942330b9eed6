// A rule, applied again under other choices that would have been as reasonable. This never changes
// an outcome. It decides whether the answer to one of our questions may bear on the paper.
#pragma once

#include <functional>

#include "bench/harness/checks.hpp"
#include "qk/schema/fingerprint.hpp"

namespace qkspec::bench {

using Rule = std::function<void(const Evidence&, Checks&)>;

/// What a rule concludes, with the observed value of the check that is named `shown`.
Choice try_rule(std::string label, const std::function<void(Checks&)>& rule,
                const std::string& shown, const Checks& blank);

/// The rule without each seed in turn. A seed that is left out here does not count as missing.
Sensitivity omit_each_seed(const Rule& rule, const std::string& shown, const Evidence& evidence,
                           const Checks& blank, Seeds seeds = kAnySeed);

using Grouping = std::string (*)(const ScannedModel&);
inline std::string family_of(const ScannedModel& model) { return model.family; }
/// The rule without each family of models in turn.
Sensitivity omit_each_family(const Rule& rule, const std::string& shown, const Evidence& evidence,
                             const Checks& blank, Grouping family = family_of);

using schema::kTopHeads;
using TopHeadsRule = std::function<void(const Evidence&, Checks&, std::size_t k)>;
/// Such a rule for each k from 1 to 10.
Sensitivity vary_k(const TopHeadsRule& rule, const std::string& shown, const Evidence& evidence,
                   const Checks& blank);
/// Such a rule for each of those k, and without each family.
Sensitivities vary_top_heads(const TopHeadsRule& rule, const std::string& shown,
                             const Evidence& evidence, const Checks& blank,
                             Grouping family = family_of);

/// Leaves a question open, and takes it off the first screen, unless its outcome stands under all
/// of its other choices. Its finding then names the choices that turn it.
void require_survival(Verdict& question);

}  // namespace qkspec::bench
