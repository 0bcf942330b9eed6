// The folder of results that `qkspec reproduce` writes, and that `qkspec report` reads again.
#pragma once

#include <map>

#include "bench/harness/verdict.hpp"
#include "qk/support/files.hpp"

namespace qkspec::bench {

struct Results {
  Verdicts verdicts;
  Labels notes{};                                // on live runs, and on the user's tables
  std::map<std::string, std::string> context{};  // the build and the machine that judged
  bool has_charts = true;
};

/// Names this build and this machine as those that judged.
Results with_context(Results results);
/// verdicts.json, verdicts.md, junit.xml, report.html, the opening picture and some charts.
void write_results(const Path& folder, Results results);
/// Those of them whose names are fixed.
std::vector<Path> result_files(const Path& folder);

/// The texts of verdicts.json and of figures.json.
std::string verdicts_json(Results results);
std::string charts_json(Results results);
/// From a folder with verdicts.json, and perhaps figures.json, of this release or an earlier one.
Results read_results(const Path& folder);

}  // namespace qkspec::bench
