// A claim is a whole experiment: what must be measured, the rule that judges it, and its words.
#pragma once

#include "bench/evidence/evidence.hpp"
#include "bench/harness/checks.hpp"
#include "bench/plan/needs.hpp"

namespace qkspec::bench {

struct Claim {
  std::string id;
  std::string statement;
  std::string rule;
  std::string headline;  // the check that the table shows
  /// What `qkspec measure` must measure for it.
  Needs needs{};
  /// Asks for its evidence, returns if that is lacking, and otherwise writes its checks.
  void (*judge)(Evidence&, Checks&) = nullptr;
  /// Tests the paper's printed numbers against each other; the four headline claims have one.
  void (*judge_printed)(Checks&) = nullptr;
  Charts (*charts)(Evidence&, const Paper&) = nullptr;
  /// Tries the rule under other reasonable choices, each on a copy of the blank checks.
  std::vector<Sensitivity> (*vary)(Evidence&, const Checks&) = nullptr;
  /// One of our own questions, which is judged on own evidence and never counted with the claims.
  bool question = false;
  /// Of a question: it is judged on the author's tables too, if they have what it reads.
  bool also_on_authors_tables = false;
  /// Of a question: the headline claim beside which it is named.
  std::string bears_on{};
  /// Of a headline claim: its statement in a few words, for the four opening rows.
  std::string title{};
};

}  // namespace qkspec::bench
