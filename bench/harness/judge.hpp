// Turns claims and evidence into verdicts, for `qkspec reproduce` and for each claim's benchmark.
#pragma once

#include <set>

#include "bench/harness/claim.hpp"
#include "bench/harness/expected.hpp"
#include "bench/harness/judge_options.hpp"

namespace qkspec::bench {

class Judge {
 public:
  /// If the ids of all claims are given, a file of expected outcomes may name no other.
  explicit Judge(const JudgeOptions& options, const Labels& known_claims = {});

  /// The kinds of evidence on which a claim gets a verdict.
  [[nodiscard]] std::vector<EvidenceKind> kinds(const Claim& claim) const;
  /// Applies the rule, and times it.
  Verdict decide(const Claim& claim, EvidenceKind kind);
  /// Every verdict, each with its charts and its sensitivity.
  std::vector<Verdict> judge(const std::vector<Claim>& claims);
  /// After judging: what became of the user's tables, and how live runs compare.
  Labels notes();
  /// For --strict. Marks each verdict that has an expected outcome and did not run as missing its
  /// evidence. Returns why the verdicts do not show all that is expected of these claims, if so.
  Labels require_expected(const std::vector<Claim>& claims, Verdicts& verdicts) const;

  /// The tables that the user has named, which no output may replace.
  [[nodiscard]] const std::vector<Path>& given_files() const { return given_files_; }

 private:
  Evidence evidence(EvidenceKind kind);

  std::vector<Path> given_files_;
  bool has_own_tables_ = false;
  std::set<EvidenceKind> wanted_;
  std::optional<Path> named_expectations_;
  std::vector<InputFile> used_;
  std::set<std::string> notes_;
  Paper paper_;
  Expected expected_;
  std::unique_ptr<EvidenceTables> authors_ = std::make_unique<EvidenceTables>();
  std::unique_ptr<EvidenceTables> measured_ = std::make_unique<EvidenceTables>();
};

}  // namespace qkspec::bench
