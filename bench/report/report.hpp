// Verdicts for people and for programs.
#pragma once

#include "bench/harness/verdict.hpp"
#include "qk/support/files.hpp"

namespace qkspec::bench {

using Verdicts = std::vector<Verdict>;
using Cells = std::vector<std::string>;

/// The paper's claims, then our questions, which never share a table or a tally; neither is empty.
std::vector<Verdicts> sections(const Verdicts& verdicts);

/// A section's table, headings first: claim, evidence, outcome, figure, printed, observed, time.
std::vector<Cells> table_cells(const Verdicts& verdicts);
/// "12 reproduced, 1 numbers-differ, …".
std::string tally(const Verdicts& verdicts);

/// Columns padded to their widest cell.
std::string align(const std::vector<Cells>& rows);
std::string terminal_table(const Verdicts& verdicts);
/// The reason for each outcome short of a pass, and the legend.
std::string terminal_notes(const Verdicts& verdicts);

std::string escape_xml(const std::string& text);

/// The outcomes, in the form of data/expected.csv.
void write_expected(const Path& path, const Verdicts& verdicts);

/// verdicts.json, verdicts.md and junit.xml.
void write_results(const Path& folder, const Verdicts& verdicts);
void require_writable_results(const Path& folder);

}  // namespace qkspec::bench
