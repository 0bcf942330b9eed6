#include "bench/harness/verdict.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "qk/support/progress.hpp"

namespace qkspec::bench {

std::string format_figure(double value, int digits) {
  if (std::isnan(value)) return "NaN";
  return std::abs(value) >= 999.5 ? fmt::format("{:.0f}", value)
                                  : fmt::format("{:.{}g}", value, digits);
}

std::string format_interval(double low, double high) {
  return format_figure(low, 3) + (low < 0 ? " to " : "–") + format_figure(high, 3);
}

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

std::string Verdict::origin() const {
  if (live_runs > 0) return fmt::format("{} live", live_runs);
  if (live()) return "live";
  // The first release did not mark the user's tables. The author's are Parquet.
  const bool recorded = std::ranges::all_of(inputs, [](const InputFile& file) {
    return file.recorded || (!file.given && file.name.ends_with(".parquet"));
  });
  return recorded ? "recorded" : "your tables";
}

std::string Verdict::evidence_label() const {
  const bool measured = evidence == EvidenceKind::Own || evidence == EvidenceKind::Replay;
  return kEvidenceKinds.of(evidence) + (!pinned()           ? ", unpinned"
                                        : measured && ran() ? ", " + origin()
                                                            : "");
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
  std::map<EvidenceKind, std::size_t> missing;
  for (const Verdict& verdict : verdicts) {
    if (verdict.evidence_missing) ++missing[verdict.evidence];
    if (!verdict.unexpected()) continue;
    unexpected = true;
    inform(fmt::format("qkspec: {} on {} evidence is {}, where {} is expected", verdict.claim,
                       kEvidenceKinds.of(verdict.evidence), kOutcomes.of(verdict.outcome),
                       kOutcomes.of(*verdict.expected)));
  }
  for (const auto& [kind, count] : missing)
    inform(fmt::format("qkspec: {} evidence was asked for, and is missing for {} of the claims",
                       kEvidenceKinds.of(kind), count));
  return unexpected ? 1 : missing.empty() ? 0 : 3;
}

}  // namespace qkspec::bench
