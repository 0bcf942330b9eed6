// Turns claims and evidence into verdicts, for `qkspec reproduce` and for each claim's benchmark.
#pragma once

#include <map>
#include <set>

#include "bench/harness/claim.hpp"
#include "qk/options/arguments.hpp"

namespace qkspec::bench {

/// The tables of the plan that a claim asks for.
Labels tables_wanted(const Claim& claim, EvidenceKind kind);

class Judge {
 public:
  /// The options that choose evidence.
  static std::vector<Option> options();
  /// If the ids of all claims are given, a file of expected outcomes may name no other.
  explicit Judge(const Arguments& arguments, const Labels& known_claims = {});

  /// The kinds of evidence on which a claim gets a verdict.
  [[nodiscard]] std::vector<EvidenceKind> kinds(const Claim& claim) const;
  /// Applies the rule, and times it.
  Verdict decide(const Claim& claim, EvidenceKind kind);
  /// Every verdict, each with its charts and its sensitivity.
  std::vector<Verdict> judge(const std::vector<Claim>& claims);
  /// After judging: what became of the user's tables, and how live runs compare.
  Labels notes();

  /// The tables that the user has named, which no output may replace.
  [[nodiscard]] const std::vector<Path>& given_files() const { return given_files_; }

 private:
  std::vector<Path> given_files_;
  Evidence evidence(EvidenceKind kind);

  void read_expected(const Path& path, const Labels& known_claims);

  std::set<EvidenceKind> wanted_;
  std::optional<Path> named_expectations_;
  std::vector<InputFile> used_;
  std::set<std::string> notes_;
  Paper paper_;
  std::map<std::pair<std::string, EvidenceKind>, Outcome> expected_;
  std::unique_ptr<EvidenceTables> authors_ = std::make_unique<EvidenceTables>();
  std::unique_ptr<EvidenceTables> measured_ = std::make_unique<EvidenceTables>();
};

}  // namespace qkspec::bench
