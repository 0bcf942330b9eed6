#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <sstream>

#include "bench/report/report.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::bench {
namespace {

constexpr std::size_t kLineWidth = 100;

constexpr const char* kLegend = R"(
reproduced      the conclusion and every checked figure hold   author    the author's tables, reanalysed
consistent      the same, on printed numbers alone             own       measured by qkspec: live, or
numbers-differ  the conclusion holds; a figure does not                  recorded under data/
contradicted    the conclusion fails                           printed   the paper's numbers, tested
inconclusive    too little evidence to decide                            against each other
not-run         no such evidence here; never a pass            time      to judge, not to measure
(un)supported   a question's rule holds, or fails
(0.5)           a figure only reported, not checked
)";

std::string wrap(const std::string& text) {
  std::string out;
  std::string line;
  std::istringstream words(printable(text));
  for (std::string word; words >> word; line += word + ' ') {
    if (line.size() + word.size() <= kLineWidth) continue;
    line.back() = '\n';
    out += std::exchange(line, "    ");
  }
  line.back() = '\n';
  return out + line;
}

}  // namespace

std::vector<Verdicts> sections(const Verdicts& verdicts) {
  std::vector<Verdicts> both(2);
  for (const Verdict& verdict : verdicts) both[verdict.question ? 1 : 0].push_back(verdict);
  std::erase_if(both, std::mem_fn(&Verdicts::empty));
  return both;
}

std::vector<Cells> table_cells(const Verdicts& verdicts) {
  std::vector<Cells> rows{{verdicts.at(0).question ? "our question" : "claim", "evidence",
                           "outcome", "figure", "printed", "observed", "time"}};
  for (const Verdict& verdict : verdicts) {
    Cells& row = rows.emplace_back(Cells{verdict.claim, verdict.evidence_label(),
                                         kOutcomes.of(verdict.outcome), "", "", "", ""});
    if (const Check* check = verdict.headline_check()) {
      row[3] = printable(check->name);
      row[4] = check->printed_text;
      row[5] = check->kind == CheckKind::Reported ? '(' + check->observed_text + ')'
                                                  : check->observed_text;
    }
    if (verdict.outcome != Outcome::NotRun) row[6] = format_duration(verdict.seconds);
  }
  return rows;
}

std::vector<Verdicts> by_claim(const Verdicts& verdicts) {
  std::vector<Verdicts> groups;
  for (const Verdict& verdict : verdicts) {
    if (groups.empty() || groups.back()[0].claim != verdict.claim) groups.emplace_back();
    groups.back().push_back(verdict);
  }
  return groups;
}

std::vector<Cells> check_cells(const Verdict& verdict) {
  std::vector<Cells> rows{{"check", "kind", "printed", "observed", "result"}};
  for (const Check& check : verdict.checks) {
    const char* open = check.kind == CheckKind::Reported ? "" : "undecided";
    rows.push_back({check.name, kCheckKinds.of(check.kind), check.printed_text, check.observed_text,
                    !check.passed   ? open
                    : *check.passed ? "passes"
                                    : "FAILS"});
  }
  return rows;
}

std::string describe(const Sensitivity& s) {
  std::string out = fmt::format("Varying {}, {} holds for {} of {} choices.", s.varied, s.criterion,
                                s.count(true), s.choices.size());
  if (const Choice* failure = s.first_failure()) out += " First failure: " + failure->label + '.';
  const auto open = std::ranges::find(s.choices, Decision(), &Choice::holds);
  return open == s.choices.end() ? out : out + " First undecided: " + open->label + '.';
}

std::string tally(const Verdicts& verdicts) {
  Cells counts;
  for (const std::string_view name : kOutcomes.spellings) {
    const auto count = std::count_if(verdicts.begin(), verdicts.end(), [&](const Verdict& verdict) {
      return verdict.outcome == kOutcomes.parse(name);
    });
    if (count > 0) counts.push_back(fmt::format("{} {}", count, name));
  }
  return fmt::format("{}", fmt::join(counts, ", "));
}

std::string align(const std::vector<Cells>& rows) {
  std::vector<std::size_t> widths;
  for (const Cells& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string out;
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) out += fmt::format("{:<{}}  ", row[i], widths[i]);
    out.erase(out.find_last_not_of(' ') + 1);
    out += '\n';
  }
  return out;
}

std::string terminal_table(const Verdicts& verdicts) {
  std::string out;
  for (const Verdicts& section : sections(verdicts)) {
    std::vector<Cells> rows = table_cells(section);
    for (std::size_t i = 1; i < section.size(); ++i) {
      if (section[i].claim == section[i - 1].claim) rows[i + 1][0].clear();
    }
    out += (out.empty() ? "" : "\n") + align(rows) + "\n" + tally(section) + "\n";
  }
  return out;
}

std::string terminal_notes(const Verdicts& verdicts) {
  std::string notes;
  for (const bool ran : {true, false}) {
    std::vector<std::pair<const Verdict*, Cells>> groups;  // a reason is given once
    for (const Verdict& verdict : verdicts) {
      const bool passed = verdict.outcome == Outcome::Reproduced ||
                          verdict.outcome == Outcome::Consistent ||
                          verdict.outcome == Outcome::Supported;
      if (passed || ran == (verdict.outcome == Outcome::NotRun)) continue;
      const auto group = std::find_if(groups.begin(), groups.end(), [&](const auto& entry) {
        return entry.first->reason == verdict.reason;
      });
      (group == groups.end() ? groups.emplace_back(&verdict, Cells{}) : *group)
          .second.push_back(verdict.claim);
    }
    for (const auto& [verdict, claims] : groups) {
      const std::string subject = claims.size() > 6 ? fmt::format("{} claims", claims.size())
                                                    : fmt::format("{}", fmt::join(claims, ", "));
      notes += wrap(fmt::format("{} ({}, {}): {}", subject, kEvidenceKinds.of(verdict->evidence),
                                kOutcomes.of(verdict->outcome), verdict->reason));
    }
  }
  return (notes.empty() ? "" : "\n") + notes + kLegend;
}

}  // namespace qkspec::bench
