// A claim is a whole experiment: what must be measured, the rule that judges it, and its words.
#pragma once

#include <functional>
#include "bench/evidence/evidence.hpp"
#include "bench/harness/sensitivity.hpp"
#include "bench/plan/needs.hpp"

namespace qkspec::bench {

struct Claim {
  std::string id;
  std::string statement;
  std::string rule;
  std::string headline;  // the check that the table shows
  /// The tables that its rule reads, which `qkspec measure` makes.
  Needs needs{};
  /// The rule. It is called only if some table meets each need, and it writes its checks.
  std::function<void(Evidence&, Checks&)> judge{};
  /// Tests the paper's printed numbers against each other. Every headline claim has one.
  void (*judge_printed)(Checks&) = nullptr;
  Charts (*charts)(const Evidence&, const Paper&) = nullptr;
  /// Applies the rule under other reasonable choices, each time to a copy of the blank checks.
  Sensitivities (*vary)(const Evidence&, const Checks& blank) = nullptr;
  /// One of the paper's four main claims.
  bool headline_claim = false;
  /// One of our own questions, which is judged on own evidence and never counted with the claims.
  bool question = false;
  /// The question is judged on the author's tables too, if they have what it reads.
  bool also_on_authors_tables = false;
  /// The question only checks our measurements against the author's, and so has no choices.
  /// Any other question stays open unless its answer survives `vary`.
  bool repeats_the_author = false;
  /// The headline claim on which a question bears.
  std::string bears_on{};
  /// A headline claim's statement in a few words, for the four opening rows.
  std::string title{};
  std::optional<Panel> panel{};
};

}  // namespace qkspec::bench
