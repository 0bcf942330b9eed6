// Verdicts as plain sentences.
#pragma once

#include "bench/report/cells.hpp"

namespace qkspec::bench {

/// For one claim: what the paper says, and what each kind of evidence found.
std::string claim_sentence(const Verdicts& one);
/// One of our questions, its outcome, and what was found.
std::string question_sentence(const Verdict& verdict);
/// The first sentence for each headline claim, followed by the questions that bear on it.
Cells summary(const Verdicts& verdicts);

/// Neighbouring choices with one result, such as "k = 1 to k = 15".
std::vector<Choice> runs_of_choices(const Sensitivity& sensitivity);
/// Where the criterion gives way; empty if it never does.
std::string weak_points(const Sensitivity& sensitivity);

}  // namespace qkspec::bench
