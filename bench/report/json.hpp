// verdicts.json and figures.json.
#pragma once

#include "bench/report/report.hpp"

namespace qkspec::bench {

std::string verdicts_json(Results results);
std::string charts_json(Results results);

/// From a folder with verdicts.json, and perhaps figures.json.
Results read_results(const Path& folder);

}  // namespace qkspec::bench
