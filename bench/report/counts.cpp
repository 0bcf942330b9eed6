// Outcomes, counted and tabled.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "bench/report/cells.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::bench {
namespace {

// Of the paper's claims. Printed numbers are the weakest evidence, and count only where nothing
// else was judged.
Verdicts counted(const Verdicts& verdicts) {
  Verdicts kept;
  for (const Verdicts& one : by_claim(verdicts)) {
    const bool better = std::ranges::any_of(
        one, [](const Verdict& v) { return v.ran() && v.evidence != EvidenceKind::Printed; });
    for (const Verdict& verdict : one) {
      if (!verdict.question && (!better || verdict.evidence != EvidenceKind::Printed))
        kept.push_back(verdict);
    }
  }
  return kept;
}

struct Count {
  const char* word;  // an answer or a mark; empty for all the rest
  const char* of_one;
  const char* of_many;
  int number = 0;
};

// Counts a claim under the first of the words that any of its verdicts has.
void add_to(std::vector<Count>& counts, const Verdicts& one, std::string (*word)(const Verdict&)) {
  ++std::ranges::find_if(counts, [&](const Count& count) {
      return *count.word == '\0' || std::ranges::count(one, count.word, word) > 0;
    })->number;
}

std::string listed(const char* whose, const char* things, const std::vector<Count>& counts) {
  int total = 0;
  Cells parts;
  for (const Count& count : counts) {
    total += count.number;
    if (count.number > 0)
      parts.push_back(
          fmt::format("{} {}", count.number, count.number == 1 ? count.of_one : count.of_many));
  }
  return parts.empty()
             ? ""
             : fmt::format("Of {} {} {}, {}.", whose, total, things, fmt::join(parts, ", "));
}

// How much of the claim we measured, and how long that took.
TableCell measured_entry(const Verdicts& one) {
  const Verdict* ours = on_evidence(one, EvidenceKind::Own);
  if (ours == nullptr) ours = on_evidence(one, EvidenceKind::Replay);
  if (ours == nullptr || !ours->ran()) return {};
  Cells parts{ours->coverage};
  if (!std::isnan(ours->measure_seconds)) parts.push_back(format_duration(ours->measure_seconds));
  if (ours->origin() != Origin::Record) parts.push_back(ours->origin_label());
  std::erase(parts, "");
  return {"", fmt::format("{}", fmt::join(parts, ", "))};
}

}  // namespace

std::string counts(const Verdicts& verdicts) {
  std::vector<Count> claims{{"No", "fails", "fail"},
                            {"Partly", "holds in part", "hold in part"},
                            {"Undecided", "is undecided", "are undecided"},
                            {"Yes", "holds", "hold"},
                            {"", "has no evidence here", "have no evidence here"}};
  std::vector<Count> questions{{"limits", "limits the paper", "limit the paper"},
                               {"open", "is open", "are open"},
                               {"confirms", "confirms the paper", "confirm the paper"},
                               {"", "is not measured", "are not measured"}};
  for (const Verdicts& one : by_claim(verdicts)) {
    const bool unmarked = one[0].ran() && !one[0].bearing;  // by an earlier release
    if (one[0].question && !unmarked) add_to(questions, one, mark_of);
    if (!one[0].question && !one[0].headline_claim) add_to(claims, one, answer_to);
  }
  Cells parts{listed("the paper's", "lesser claims", claims),
              listed("our", "questions", questions)};
  if (const std::size_t slips = slip_cells(verdicts).size() - 1; slips > 0)
    parts.push_back(fmt::format("{} printed figure{} from what the author's tables give.", slips,
                                slips == 1 ? " differs" : "s differ"));
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, " "));
}

Section outcome_rows(const Verdicts& verdicts) {
  constexpr std::array kHeadings{"author's tables", "replay", "own", "printed numbers"};
  const Verdicts shown = counted(verdicts);
  if (shown.empty()) return {};
  std::vector<EvidenceKind> kinds;
  Section rows{{{"claim"}}};
  for (std::size_t i = 0; i < kHeadings.size(); ++i) {
    if (on_evidence(shown, static_cast<EvidenceKind>(i)) == nullptr) continue;
    kinds.push_back(static_cast<EvidenceKind>(i));
    rows[0].push_back({kHeadings[i]});
  }
  rows[0].push_back({"we measured"});
  for (const Verdicts& one : by_claim(shown)) {
    auto& row = rows.emplace_back(std::vector<TableCell>{{"", one[0].claim, one[0].claim}});
    for (const EvidenceKind kind : kinds) {
      const Verdict* verdict = on_evidence(one, kind);
      row.push_back(verdict == nullptr ? TableCell{}
                                       : TableCell{kOutcomes.of(verdict->outcome),
                                                   verdict->pinned() ? "" : "unpinned"});
    }
    row.push_back(measured_entry(one));
  }
  return rows;
}

Cells tallies(const Verdicts& verdicts) {
  std::map<EvidenceKind, std::map<Outcome, int>> counts;
  for (const Verdict& verdict : counted(verdicts)) ++counts[verdict.evidence][verdict.outcome];
  Cells lines;
  for (const auto& [kind, outcomes] : counts) {
    Cells parts;
    for (const auto& [outcome, count] : outcomes)
      parts.push_back(fmt::format("{} {}", count, kOutcomes.of(outcome)));
    lines.push_back(fmt::format("On {}: {}.", evidence_name(kind), fmt::join(parts, ", ")));
  }
  return lines;
}

std::string legend(const Verdicts& verdicts) {
  const std::array<std::pair<Outcome, const char*>, 6> meanings{
      {{Outcome::Reproduced, "the conclusion and every checked figure hold"},
       {Outcome::Consistent, "the printed numbers agree with each other"},
       {Outcome::NumbersDiffer, "the conclusion holds, but a printed figure does not"},
       {Outcome::Contradicted, "the conclusion fails"},
       {Outcome::Inconclusive, "too little evidence to decide"},
       {Outcome::NotRun, "no such evidence here"}}};
  const Verdicts shown = counted(verdicts);
  Cells parts;
  for (const auto& [outcome, meaning] : meanings) {
    if (std::ranges::count(shown, outcome, &Verdict::outcome) > 0)
      parts.push_back(fmt::format("{}: {}.", kOutcomes.of(outcome), meaning));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace qkspec::bench
