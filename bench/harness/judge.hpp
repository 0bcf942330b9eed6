// Turns claims into verdicts, for `qkspec reproduce` and for each claim's benchmark. For each claim
// and kind of evidence it selects the tables, applies the rule, and compares the outcome with the
// expected one.
#pragma once

#include <set>

#include "bench/evidence/select.hpp"
#include "bench/harness/claim.hpp"
#include "bench/harness/expected.hpp"
#include "qk/options/settings.hpp"

namespace qkspec::bench {

struct JudgeOptions {
  std::vector<EvidenceKind> evidence{};  // every kind, if there is none
  bool no_record = false;
  std::optional<Path> expected{};
  std::optional<Path> author_tables{};
  bool unpinned = false;
  std::vector<std::string> own_tables{};
  std::vector<std::string> live_tables{};
};

Settings settings_of(JudgeOptions& options);

/// Those of a claim's needs that a kind of evidence meets. The paper's own runs are the author's
/// evidence and a replay's, and any other runs are our own.
Needs needs_on(const Claim& claim, EvidenceKind kind);

class Judge {
 public:
  /// If the ids of all claims are given, a file of expected outcomes may name no other.
  explicit Judge(const JudgeOptions& options, const Labels& known_claims = {});

  /// The kinds of evidence on which a claim gets a verdict.
  [[nodiscard]] std::vector<EvidenceKind> kinds(const Claim& claim) const;
  /// Selects the tables, applies the rule, and times both. `in_full` adds the charts, and judges
  /// the claim again under its other choices.
  Verdict decide(const Claim& claim, EvidenceKind kind, bool in_full = false);
  /// Every verdict, in full.
  Verdicts judge(const std::vector<Claim>& claims);

  /// After judging: what became of the user's tables, and how live runs compare.
  [[nodiscard]] Labels notes() const;
  /// Whether the expected outcomes list any of these.
  [[nodiscard]] bool expects_any(const Verdicts& verdicts) const;
  /// For --strict. Marks each verdict that has an expected outcome and did not run as missing its
  /// evidence. Returns why the verdicts do not show all that is expected of these claims, if so.
  Labels require_expected(const std::vector<Claim>& claims, Verdicts& verdicts) const;

  /// The tables that the user has named, which no output may replace.
  [[nodiscard]] const std::vector<Path>& given_files() const { return given_files_; }

 private:
  [[nodiscard]] Selection select_for(const Claim& claim, EvidenceKind kind) const;
  void mark_not_run(Verdict& verdict, const Lack& lack);
  void compare_with_expected(const Claim& claim, Verdict& verdict) const;

  JudgeOptions options_;
  std::vector<Path> given_files_;
  Paper paper_;
  Expected expected_;
  Catalogue catalogue_;

  // What the verdicts so far have made of the tables.
  Entries used_;
  std::vector<Rejection> rejected_;
  std::set<std::string> notes_;
};

}  // namespace qkspec::bench
