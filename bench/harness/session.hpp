// Brings claims and evidence together, for `qkspec reproduce` and for each claim's benchmark.
#pragma once

#include "bench/harness/claim.hpp"
#include "bench/harness/source.hpp"
#include "qk/options/arguments.hpp"

namespace qkspec::bench {

/// A claim with one kind of evidence gathered for it.
struct Case {
  const Claim* claim;
  /// Nothing if the claim cannot run; `verdict` then says why.
  std::optional<Inputs> inputs;
  std::vector<std::string> notes;
  Verdict verdict;
};

class Session {
 public:
  /// The options that choose evidence.
  static std::vector<Option> options();
  explicit Session(const Arguments& arguments);

  /// A case for each kind of evidence that is wanted. This reads the files.
  std::vector<Case> gather(const Claim& claim);
  /// Applies the rule, and times it. This reads nothing.
  [[nodiscard]] Verdict decide(const Case& prepared) const;
  /// Also gives each verdict its figures and its sensitivity.
  std::vector<Verdict> judge(const std::vector<Claim>& claims);

 private:
  Case gather(const Claim& claim, Evidence evidence);

  std::optional<Evidence> wanted_;
  Paper paper_;
  std::map<std::pair<std::string, Evidence>, Outcome> expected_;
  std::unique_ptr<Source> author_;
  std::unique_ptr<Source> own_;
};

}  // namespace qkspec::bench
