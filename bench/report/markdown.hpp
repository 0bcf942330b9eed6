// Verdicts in Markdown.
#pragma once

#include "bench/report/report.hpp"

namespace qkspec::bench {

/// verdicts.md.
std::string markdown_page(const Results& results);

/// Rewrites what stands between "<!-- qkspec: NAME -->" and "<!-- end -->", where NAME is summary,
/// verdicts, findings, slips, questions or real-text.
std::string fill_in(std::string page, const std::string& source, const Verdicts& verdicts);

}  // namespace qkspec::bench
