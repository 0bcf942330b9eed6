// The plan is the union of the claims' needs, less what the user did not select.
#pragma once

#include "bench/plan/jobs.hpp"

namespace qkspec::bench {

struct JobFilter {
  /// If there are none: those that `tables` need, or else all that the set of models has recorded.
  std::vector<Part> parts{};
  ModelSet models = ModelSet::Small;
  bool full = false;  // no run ends early
  /// Only the jobs that make these tables.
  std::optional<Labels> tables{};
};

Jobs plan(const Needs& needs, const JobFilter& selection);

/// The tables that meet these needs, for any set of models. Fails if one cannot be met.
Labels tables_of(const Needs& needs);

}  // namespace qkspec::bench
