// The parts of the README and of docs/findings.md that follow from verdicts.
#pragma once

#include "bench/report/report.hpp"

namespace qkspec::bench {

/// Rewrites what stands between "<!-- qkspec: NAME -->" and "<!-- end -->", where NAME is
/// verdicts, findings, slips or questions.
std::string fill_in(std::string page, const std::string& source, const Verdicts& verdicts);

}  // namespace qkspec::bench
