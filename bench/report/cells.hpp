// The one place where verdicts become words and table cells, for every kind of output.
#pragma once

#include "bench/harness/verdict.hpp"

namespace qkspec::bench {

using Cells = std::vector<std::string>;

/// Each claim's verdicts.
std::vector<Verdicts> by_claim(const Verdicts& verdicts);
/// "the author's tables".
std::string evidence_name(EvidenceKind kind);

/// A check's value, with its interval. One that stands beside a printed figure without having been
/// checked against it says so.
std::string observed_cell(const Check& check);
/// "holds", "fails" or "undecided".
std::string decision_cell(Decision decision);
/// A verdict's checks, headings first.
std::vector<Cells> check_cells(const Verdict& verdict);

/// A cell of the overview: a word or two, and a detail that goes under it.
struct Entry {
  std::string main;
  std::string detail{};
};
/// A row a claim, headings first.
struct Section {
  std::vector<std::vector<Entry>> rows;
  bool headline = false;
};
/// The headline claims, the paper's other claims, and our questions: those that have a verdict.
std::vector<Section> overview(const Verdicts& verdicts);
/// The outcomes of the paper's claims, counted apart for each kind of evidence.
Cells tallies(const Verdicts& verdicts);

/// What the outcomes and the kinds of evidence mean.
Cells legend(const Verdicts& verdicts);

}  // namespace qkspec::bench
