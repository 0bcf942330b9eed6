// The pages that qkspec writes, of verdicts and of a user's own tables.
#pragma once

#include "bench/report/document.hpp"
#include "bench/report/results.hpp"

namespace qkspec::bench {

/// The answer, the four opening rows, our findings, and what needs the user's action. With
/// `details`, every claim and question too.
std::string terminal_page(const Results& results, bool details = false);
/// verdicts.md, which has every check and no chart.
std::string markdown_page(const Results& results);
/// report.html. The solvers' timings are looked for in `folder`, and then in `reference` beside it.
Html verdicts_page(const Results& results, const Path& folder);
/// Rewrites what stands between "<!-- qkspec: NAME -->" and "<!-- end -->" in a Markdown page,
/// where NAME is summary, verdicts, findings, slips, questions, real-text or rules.
std::string fill_in(std::string page, const std::string& source, const Verdicts& verdicts);

/// The panels of the picture that opens the report. Only those that have a point are drawn.
Charts opening_picture(const Verdicts& verdicts);

/// What check prints for a heads table: each stack's fingerprint, in words or as a line of JSON.
std::string check_page(const Table& heads);
std::string check_json(const Table& heads);
/// What scan prints: those words, and each stack's other notable heads. Empty for a scan of
/// weights.
std::string scan_summary(const Table& heads);

/// Draws tables of any kind that qkspec makes, which it tells apart by their columns: heads,
/// eigenvalues, kernels, effects and training runs. Eigenvalues and kernels follow their heads
/// table in the list. A model at several steps is drawn through training, and two models of one
/// shape are compared head by head. Errors name a table by its `source`.
Html draw_tables(const std::vector<Table>& tables);
/// One scan alone: its maps, and its top heads' spectra and kernels. The last two may be empty.
Html draw_inspection(const Table& heads, const Table& eigenvalues, const Table& kernels);
/// Draws the tables in these files and folders.
Html tables_page(const std::vector<Path>& paths);
/// The page of verdicts if `inputs` is one folder of verdicts, and otherwise the page of tables.
Html report_page(const std::vector<Path>& inputs);
/// The files that report_page() reads.
std::vector<Path> files_of_report(const std::vector<Path>& inputs);

}  // namespace qkspec::bench
