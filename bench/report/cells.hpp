// The one place where verdicts become words and table cells, for every kind of output. Each claim
// writes its own few words; nothing here joins them into longer sentences.
#pragma once

#include "bench/harness/verdict.hpp"

namespace qkspec::bench {

using Cells = std::vector<std::string>;

/// Each claim's verdicts.
std::vector<Verdicts> by_claim(const Verdicts& verdicts);
/// Null if there is none.
const Verdict* on_evidence(const Verdicts& one, EvidenceKind kind);
/// "the author's tables".
std::string evidence_name(EvidenceKind kind);

/// A cell of a table: a word or two, and what follows it.
struct TableCell {
  std::string main{};
  std::string detail{};
  std::string claim{};  // whose part of the report it links to

  /// "Yes: p = 0.029".
  [[nodiscard]] std::string text() const;
};
/// A table of such cells, headings first. It is empty if no verdict belongs in it.
using Section = std::vector<std::vector<TableCell>>;

/// Of a claim, how its conclusion and its headline figure fared: "Yes", "Partly", "Undecided" or
/// "No"; printed numbers alone are at best "Consistent". Of a question, its answer by its rule.
std::string answer_to(const Verdict& verdict);
/// "confirms", "limits" or "open"; empty if it did not run, or if an earlier release judged it.
std::string mark_of(const Verdict& question);
/// What was found, as a clause.
std::string finding_of(const Verdict& verdict);

/// The terms that the opening rows use.
extern const char* const kGlossary;
/// A row for each headline claim: what the paper says, what its data and ours give, and its limits.
Section opening_rows(const Verdicts& verdicts);
/// The same rows, each as a few short sentences.
Cells summary(const Verdicts& verdicts);
/// How many headline claims hold, and how many are limited.
std::string overall_answer(const Verdicts& verdicts);
/// How the other claims and our questions fared, and how many lesser figures are slips.
std::string counts(const Verdicts& verdicts);

/// A row for each of the paper's other claims.
Section lesser_rows(const Verdicts& verdicts);
/// A row for each verdict on a question, with those that limit the paper first.
Section question_rows(const Verdicts& verdicts);
/// Each claim's outcomes as programs spell them, and how much of it we measured.
Section outcome_rows(const Verdicts& verdicts);
/// The outcomes of the paper's claims, counted apart for each kind of evidence.
Cells tallies(const Verdicts& verdicts);
/// What the outcomes mean.
std::string legend(const Verdicts& verdicts);

/// "holds", "fails" or "undecided".
std::string decision_cell(Decision decision);
/// A verdict's checks, headings first.
std::vector<Cells> check_cells(const Verdict& verdict);
/// The printed figures that the author's own tables do not give, headings first.
std::vector<Cells> slip_cells(const Verdicts& verdicts);
/// Neighbouring choices with one result, such as "k = 1 to 15".
std::vector<Choice> runs_of_choices(const Sensitivity& sensitivity);

}  // namespace qkspec::bench
