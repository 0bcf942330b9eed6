// Verdicts for people and for programs.
#pragma once

#include <map>

#include "bench/report/cells.hpp"
#include "bench/report/text.hpp"
#include "qk/support/files.hpp"

namespace qkspec::bench {

struct Results {
  Verdicts verdicts;
  Cells notes{};                                 // on live runs, and on the user's tables
  std::map<std::string, std::string> context{};  // the build and the machine that judged
  bool has_charts = true;
};

/// Columns padded to their widest cell.
std::string align(const std::vector<Cells>& rows);
/// A sentence for each failure or surprise, and for the want of the author's tables.
Cells action_notes(const Verdicts& verdicts);
/// The four opening rows, what was measured live, the counts, and what needs the user's action.
/// With `details`, every claim and question too.
std::string terminal_page(const Results& results, bool details = false);

/// Names this build and this machine as those that judged.
Results with_context(Results results);
/// verdicts.json, verdicts.md, junit.xml, report.html, the opening picture and some charts.
void write_results(const Path& folder, Results results);
/// Those of them whose names are fixed.
std::vector<Path> result_files(const Path& folder);

}  // namespace qkspec::bench
