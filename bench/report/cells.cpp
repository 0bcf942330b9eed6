#include "bench/report/cells.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "qk/support/progress.hpp"

namespace qkspec::bench {
namespace {

const Verdict* on_evidence(const Verdicts& one, EvidenceKind kind) {
  const auto found = std::ranges::find(one, kind, &Verdict::evidence);
  return found == one.end() ? nullptr : &*found;
}

// Printed numbers are the weakest evidence, and show only where nothing else was judged.
Verdicts shown(const Verdicts& verdicts) {
  Verdicts kept;
  for (const Verdicts& one : by_claim(verdicts)) {
    const bool better = std::ranges::any_of(
        one, [](const Verdict& v) { return v.ran() && v.evidence != EvidenceKind::Printed; });
    for (const Verdict& verdict : one) {
      if (!better || verdict.evidence != EvidenceKind::Printed) kept.push_back(verdict);
    }
  }
  return kept;
}

std::vector<EvidenceKind> columns_of(const Verdicts& verdicts) {
  std::vector<EvidenceKind> kinds;
  for (const std::string_view name : kEvidenceKinds.spellings) {
    if (on_evidence(verdicts, kEvidenceKinds.parse(name)) != nullptr)
      kinds.push_back(kEvidenceKinds.parse(name));
  }
  const auto authors = [](const Verdict& v) {
    return v.evidence == EvidenceKind::Author && v.ran();
  };
  if (kinds.back() == EvidenceKind::Printed && std::ranges::none_of(verdicts, authors))
    std::erase(kinds, EvidenceKind::Author);
  return kinds;
}

// How much of the claim we measured, and how long that took.
Entry measured_entry(const Verdicts& one) {
  const Verdict* ours = on_evidence(one, EvidenceKind::Own);
  if (ours == nullptr) ours = on_evidence(one, EvidenceKind::Replay);
  if (ours == nullptr || !ours->ran()) return {"-"};
  Cells details;
  if (!std::isnan(ours->measure_seconds)) details.push_back(format_duration(ours->measure_seconds));
  if (ours->origin() != "recorded") details.push_back(ours->origin());
  return {ours->coverage, fmt::format("{}", fmt::join(details, ", "))};
}

Section claims_section(const Verdicts& verdicts, bool headline) {
  constexpr std::array kHeadings{"author's tables", "replay", "own", "printed numbers"};
  const std::vector<EvidenceKind> kinds = columns_of(verdicts);
  const bool ours = on_evidence(verdicts, EvidenceKind::Own) != nullptr ||
                    on_evidence(verdicts, EvidenceKind::Replay) != nullptr;
  Section section{{{{headline ? "headline claim" : "other claim", "the paper's figure"}}},
                  headline};
  for (const EvidenceKind kind : kinds)
    section.rows[0].push_back({kHeadings.at(static_cast<std::size_t>(kind))});
  if (ours) section.rows[0].push_back({"we measured", "time taken"});
  for (const Verdicts& one : by_claim(verdicts)) {
    std::vector<Entry>& row = section.rows.emplace_back(std::vector<Entry>{{one[0].claim}});
    for (const EvidenceKind kind : kinds) {
      const Verdict* verdict = on_evidence(one, kind);
      const Check* check = verdict == nullptr ? nullptr : verdict->headline_check();
      row.push_back({verdict == nullptr ? "-"
                                        : kOutcomes.of(verdict->outcome) +
                                              (verdict->pinned() ? "" : ", unpinned")});
      if (check == nullptr) continue;
      // A figure of another model than the row's is named.
      row.back().detail =
          (check->name == one[0].headline ? "" : check->name + ": ") + observed_cell(*check);
      if (check->name == one[0].headline)
        row[0].detail = check->name + (check->printed_text.starts_with('<') ? " " : " = ") +
                        check->printed_text;
    }
    if (ours) row.push_back(measured_entry(one));
  }
  return section;
}

Section questions_section(const Verdicts& verdicts) {
  Section section{{{{"our question"}, {"outcome"}, {"what we found"}}}};
  for (const Verdict& verdict : verdicts)
    section.rows.push_back({{verdict.claim}, {kOutcomes.of(verdict.outcome)}, {verdict.finding}});
  return section;
}

}  // namespace

std::vector<Verdicts> by_claim(const Verdicts& verdicts) {
  std::vector<Verdicts> groups;
  for (const Verdict& verdict : verdicts) {
    if (groups.empty() || groups.back()[0].claim != verdict.claim) groups.emplace_back();
    groups.back().push_back(verdict);
  }
  return groups;
}

std::string evidence_name(EvidenceKind kind) {
  constexpr std::array kNames{"the author's tables", "our replay of the paper's runs",
                              "our own measurements", "the paper's printed numbers"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string observed_cell(const Check& check) {
  const bool interval = !std::isnan(check.low + check.high);
  Cells remarks;
  if (interval) remarks.push_back(format_interval(check.low, check.high));
  if (check.kind == CheckKind::Reported && !check.printed_text.empty())
    remarks.emplace_back("unchecked");
  const std::string value = interval ? format_figure(check.observed, 3) : check.observed_text;
  return remarks.empty() ? value : fmt::format("{} ({})", value, fmt::join(remarks, ", "));
}

std::string decision_cell(Decision decision) {
  return !decision ? "undecided" : *decision ? "holds" : "fails";
}

std::vector<Cells> check_cells(const Verdict& verdict) {
  std::vector<Cells> rows{{"check", "kind", "printed", "observed", "result"}};
  for (const Check& check : verdict.checks) {
    rows.push_back({check.name, kCheckKinds.of(check.kind), check.printed_text,
                    observed_cell(check),
                    check.kind == CheckKind::Reported ? "" : decision_cell(check.passed)});
  }
  return rows;
}

std::vector<Section> overview(const Verdicts& verdicts) {
  std::array<Verdicts, 3> groups;
  for (const Verdict& verdict : shown(verdicts))
    groups[verdict.question ? 2 : verdict.headline_claim ? 0 : 1].push_back(verdict);
  std::vector<Section> sections;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (!groups[i].empty())
      sections.push_back(i == 2 ? questions_section(groups[i]) : claims_section(groups[i], i == 0));
  }
  return sections;
}

Cells tallies(const Verdicts& verdicts) {
  std::map<EvidenceKind, std::map<Outcome, int>> counts;
  for (const Verdict& verdict : shown(verdicts)) {
    if (!verdict.question) ++counts[verdict.evidence][verdict.outcome];
  }
  Cells lines;
  for (const auto& [kind, outcomes] : counts) {
    Cells parts;
    for (const auto& [outcome, count] : outcomes)
      parts.push_back(fmt::format("{} {}", count, kOutcomes.of(outcome)));
    lines.push_back(fmt::format("On {}: {}.", evidence_name(kind), fmt::join(parts, ", ")));
  }
  return lines;
}

Cells legend(const Verdicts& verdicts) {
  const std::array<std::pair<Outcome, const char*>, 6> meanings{
      {{Outcome::Reproduced, "the conclusion and every checked figure hold"},
       {Outcome::Consistent, "the printed numbers agree with each other"},
       {Outcome::NumbersDiffer, "the conclusion holds, but a printed figure does not"},
       {Outcome::Contradicted, "the conclusion fails"},
       {Outcome::Inconclusive, "too little evidence to decide"},
       {Outcome::NotRun, "no such evidence here"}}};
  const Verdicts visible = shown(verdicts);
  Cells parts;
  for (const auto& [outcome, meaning] : meanings) {
    if (std::ranges::count(visible, outcome, &Verdict::outcome) > 0)
      parts.push_back(fmt::format("{}: {}.", kOutcomes.of(outcome), meaning));
  }
  parts.emplace_back("Ranges are 95% intervals.");
  return parts;
}

}  // namespace qkspec::bench
