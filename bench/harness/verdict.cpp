#include "bench/harness/verdict.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/ranges.h>
#include <set>
#include "qk/support/contains.hpp"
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

bool Sensitivity::bears_out(Decision decision) const {
  return omits ? count(decision) == choices.size() : 5 * count(decision) >= 4 * choices.size();
}

const Choice* Sensitivity::first_failure() const {
  const auto found = std::ranges::find(choices, Decision(false), &Choice::holds);
  return found == choices.end() ? nullptr : &*found;
}

bool Verdict::live() const { return origin() == Origin::Live; }

bool Verdict::pinned() const {
  return std::all_of(inputs.begin(), inputs.end(),
                     [](const InputFile& file) { return file.pinned; });
}

Origin Verdict::origin() const {
  for (const Origin other : {Origin::Live, Origin::Given}) {
    if (contains(inputs, other, &InputFile::origin)) return other;
  }
  return Origin::Record;
}

std::string Verdict::origin_label() const {
  if (live_runs > 0) return fmt::format("{} live", live_runs);
  return live() ? "live" : origin() == Origin::Given ? "your tables" : "recorded";
}

std::string Verdict::evidence_label() const {
  const std::string kind = kEvidenceKinds.of(evidence);
  if (!pinned()) return kind + ", unpinned";
  return is_measured() && ran() ? kind + ", " + origin_label() : kind;
}

Answer Verdict::answer() const {
  if (!ran()) return evidence == EvidenceKind::Author ? Answer::NoTable : Answer::NotMeasured;
  if (outcome == Outcome::Inconclusive) return Answer::Undecided;
  if (outcome == Outcome::Unsupported) return Answer::No;
  if (outcome == Outcome::Contradicted) {
    // The first kind of choice is the nearest to the rule's own.
    return !sensitivity.empty() && !sensitivity[0].omits && sensitivity[0].bears_out(kHolds)
               ? Answer::NotSettled
               : Answer::No;
  }
  if (headline_check() != nullptr && headline_check()->passed == kFails) return Answer::Partly;
  if (evidence != EvidenceKind::Printed) return Answer::Yes;
  return outcome == Outcome::Consistent ? Answer::Consistent : Answer::MostlyConsistent;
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

Exit exit_of(const Verdicts& verdicts) {
  Exit exit;
  std::map<EvidenceKind, std::size_t> missing;
  std::set<std::string> lost;
  for (const Verdict& verdict : verdicts) {
    if (verdict.evidence_missing) ++missing[verdict.evidence];
    lost.insert(verdict.lost_tables.begin(), verdict.lost_tables.end());
    if (!verdict.expected || !verdict.unexpected()) continue;
    exit.status = ExitStatus::OutcomeChanged;
    exit.reasons.push_back(
        fmt::format("{} on {} evidence is {}, where {} is expected{}", verdict.claim,
                    kEvidenceKinds.of(verdict.evidence), kOutcomes.of(verdict.outcome),
                    kOutcomes.of(*verdict.expected),
                    verdict.changed_tables.empty()
                        ? ""
                        : "; these tables have changed: " + some_names(verdict.changed_tables)));
  }
  for (const auto& [kind, count] : missing)
    exit.reasons.push_back(
        fmt::format("{} evidence was asked for, and is missing for {} of the claims",
                    kEvidenceKinds.of(kind), count));
  if (!lost.empty())
    exit.reasons.push_back(
        fmt::format("the record lacks {}; restore it from git, or run make replicate",
                    some_names({lost.begin(), lost.end()}, 40)));
  if (!lost.empty() || (!missing.empty() && exit.status == ExitStatus::Done))
    exit.status = ExitStatus::EvidenceMissing;
  return exit;
}

int announce(const Exit& exit) {
  for (const std::string& reason : exit.reasons) inform("qkspec: " + printable(reason));
  return static_cast<int>(exit.status);
}

std::string some_names(const Labels& names, std::size_t most) {
  const std::size_t named = std::min(names.size(), most);
  return fmt::format("{}{}", fmt::join(std::span(names).first(named), ", "),
                     named < names.size() ? fmt::format(" and {} more", names.size() - named) : "");
}

}  // namespace qkspec::bench
