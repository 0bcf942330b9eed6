// The pieces of a report: one file, with no script and nothing fetched.
#pragma once

#include "bench/report/report.hpp"

namespace qkspec::bench {

/// `text` is escaped; `markup` and `body` are not.
std::string element(const std::string& tag, const std::string& text);
std::string wrapped(const std::string& tag, const std::string& markup,
                    const std::string& attributes = "");
/// A paragraph that says what is not there, and how to get it.
std::string missing(const std::string& text);
/// The first row is headings. A cell that is an outcome is marked as one, and a claim's id in the
/// first column links to it if `linked`.
std::string html_table(const std::vector<Cells>& rows, bool linked = false);
std::string html_charts(const Charts& charts);
std::string html_page(const std::string& title, const std::string& body);

/// `folder` is searched for bench-eigen.csv, and then the folder `reference` beside it.
std::string verdicts_page(const Results& results, const Path& folder);
/// For the heads tables of a user's models.
std::string model_page(const std::vector<Path>& tables);

}  // namespace qkspec::bench
