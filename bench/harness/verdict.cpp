#include "bench/harness/verdict.hpp"

#include <algorithm>

namespace qkspec::bench {

std::size_t Sensitivity::count(Decision holds) const {
  return static_cast<std::size_t>(std::ranges::count(choices, holds, &Choice::holds));
}

const Choice* Sensitivity::first_failure() const {
  const auto found = std::ranges::find(choices, Decision(false), &Choice::holds);
  return found == choices.end() ? nullptr : &*found;
}

bool Verdict::live() const {
  return std::any_of(inputs.begin(), inputs.end(), [](const InputFile& file) { return file.live; });
}

bool Verdict::pinned() const {
  return std::all_of(inputs.begin(), inputs.end(),
                     [](const InputFile& file) { return file.pinned; });
}

std::string Verdict::evidence_label() const {
  if (!pinned()) return kEvidenceKinds.of(evidence) + ", unpinned";
  if (evidence != EvidenceKind::Own || outcome == Outcome::NotRun)
    return kEvidenceKinds.of(evidence);
  if (live_runs > 0) return fmt::format("own, {} live", live_runs);
  if (live()) return "own, live";
  const bool recorded = std::all_of(inputs.begin(), inputs.end(), [](const InputFile& file) {
    return file.recorded || file.name.ends_with(".parquet");
  });
  return recorded ? "own, recorded" : "own, your tables";
}

const Check* Verdict::headline_check() const {
  for (const Check& check : checks) {
    if (check.name == headline) return &check;
  }
  for (const Check& check : checks) {
    if (!check.printed_text.empty()) return &check;
  }
  return checks.empty() ? nullptr : checks.data();
}

int exit_status(const std::vector<Verdict>& verdicts) {
  bool unexpected = false;
  std::size_t missing = 0;
  for (const Verdict& verdict : verdicts) {
    missing += verdict.evidence_missing ? 1 : 0;
    if (!verdict.unexpected()) continue;
    unexpected = true;
    fmt::print(stderr, "qkspec: {} on {} evidence is {}, where data/expected.csv has {}\n",
               verdict.claim, kEvidenceKinds.of(verdict.evidence), kOutcomes.of(verdict.outcome),
               kOutcomes.of(*verdict.expected));
  }
  if (missing > 0) {
    fmt::print(stderr, "qkspec: {} evidence was asked for, and is missing for {} of the claims\n",
               kEvidenceKinds.of(verdicts[0].evidence), missing);
  }
  return unexpected ? 1 : missing > 0 ? 3 : 0;
}

}  // namespace qkspec::bench
