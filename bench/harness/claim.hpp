// A claim is a rule, which asks for its evidence and writes checks.
#pragma once

#include "bench/evidence/evidence.hpp"
#include "bench/harness/checks.hpp"

namespace qkspec::bench {

struct Claim {
  std::string id;
  std::string statement;
  std::string rule;
  std::string headline;  // the check that the table shows
  /// Makes all of its requests first, and returns if the evidence is then lacking.
  void (*judge)(Evidence&, Checks&) = nullptr;
  /// Tests the paper's printed numbers against each other; the four headline claims have one.
  void (*judge_printed)(Checks&) = nullptr;
  Charts (*charts)(Evidence&, const Paper&) = nullptr;
  /// Tries the rule under other reasonable choices, each on a copy of the blank checks.
  std::vector<Sensitivity> (*vary)(Evidence&, const Checks&) = nullptr;
  /// One of our own questions, which is judged on own evidence and never counted with the claims.
  bool question = false;
  /// Of a question: the headline claim beside which it is named.
  std::string bears_on{};
  /// Of a headline claim: its statement in a few words, for the four opening rows.
  std::string title{};
};

}  // namespace qkspec::bench
