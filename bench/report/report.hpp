// Verdicts for people and for programs.
#pragma once

#include <map>

#include "bench/harness/verdict.hpp"
#include "qk/support/files.hpp"

namespace qkspec::bench {

using Verdicts = std::vector<Verdict>;
using Cells = std::vector<std::string>;

struct Results {
  std::map<std::string, std::string> context;  // the build and the machine that judged
  Verdicts verdicts;
  bool has_charts = true;
};

/// Each claim's verdicts.
std::vector<Verdicts> by_claim(const Verdicts& verdicts);

/// The paper's claims, then our questions, which never share a table or a tally; neither is empty.
std::vector<Verdicts> sections(const Verdicts& verdicts);

/// A section's table, headings first: claim, evidence, outcome, figure, printed, observed, time.
std::vector<Cells> table_cells(const Verdicts& verdicts);
/// A verdict's checks, headings first.
std::vector<Cells> check_cells(const Verdict& verdict);
/// "Varying k, the rule holds in 30 of 50 choices, …".
std::string describe(const Sensitivity& sensitivity);
/// "12 reproduced, 1 numbers-differ, …".
std::string tally(const Verdicts& verdicts);

/// Columns padded to their widest cell.
std::string align(const std::vector<Cells>& rows);
std::string terminal_table(const Verdicts& verdicts);
/// The reason for each outcome short of a pass, and the legend.
std::string terminal_notes(const Verdicts& verdicts);

std::string escape_xml(const std::string& text);
std::string escape_markdown(const std::string& text);
std::string markdown_table(const std::vector<Cells>& rows);

/// The outcomes, in the form of data/expected.csv.
void write_expected(const Path& path, const Verdicts& verdicts);

/// verdicts.json, verdicts.md, junit.xml, report.html and its figures.
void write_results(const Path& folder, const Verdicts& verdicts);
void require_writable_results(const Path& folder);

}  // namespace qkspec::bench
