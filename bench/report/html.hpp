// The pieces of a report: one file, with no script and nothing fetched.
#pragma once

#include "bench/report/drawing.hpp"
#include "bench/report/report.hpp"

namespace qkspec::bench {

/// `text` is escaped; `markup` and `body` are not.
std::string element(const std::string& tag, const std::string& text);
std::string wrapped(const std::string& tag, const std::string& markup,
                    const std::string& attributes = "");
/// A paragraph that says what is not there, and how to get it.
std::string missing(const std::string& text);
/// Markup that stays hidden under a sentence until the reader opens it.
std::string folded(const std::string& sentence, const std::string& markup);
/// The first row is headings. A cell that is an outcome is marked as one.
std::string html_table(const std::vector<Cells>& rows);
/// A table of claims, in which each claim links to its part of the page.
std::string html_section(const Section& section);
/// Each with its caption and a link that saves it, side by side where there is room.
std::string html_charts(const Charts& charts);
Html html_page(const std::string& title, const std::string& body);

/// `folder` is searched for bench-eigen.csv, and then the folder `reference` beside it.
std::string verdicts_page(const Results& results, const Path& folder);
/// For a user's own tables, or folders of them: scans, series, ablations and training runs.
std::string tables_page(const std::vector<Path>& paths);
/// The files that report_page reads.
std::vector<Path> files_of_report(const std::vector<Path>& inputs);
/// The first if `inputs` is one folder of verdicts, and else the second.
std::string report_page(const std::vector<Path>& inputs);

}  // namespace qkspec::bench
