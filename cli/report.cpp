#include "bench/report/html.hpp"
#include "bench/report/json.hpp"
#include "bench/report/markdown.hpp"
#include "cli/commands.hpp"
#include "qk/support/outputs.hpp"

namespace qkspec::cli {
namespace {

int run_report(const Arguments& arguments) {
  std::vector<Path> inputs(arguments.operands.begin(), arguments.operands.end());
  if (inputs.empty()) inputs = {"results/latest"};
  Paths outputs;
  for (const std::string& page : arguments.all("fill")) outputs.emplace_back(page);
  if (const auto output = arguments.output()) outputs.push_back(*output);
  require_writable(outputs, bench::files_of_report(inputs));
  if (arguments.has("fill") && inputs.size() > 1)
    fail("--fill reads one folder of verdicts; remove {}", inputs[1].string());
  if (arguments.has("fill")) {
    const bench::Results results = bench::read_results(inputs[0]);
    for (const std::string& page : arguments.all("fill"))
      write_file(page, bench::fill_in(read_file(page), page, results.verdicts));
    if (!arguments.output()) return 0;
  }
  const std::string page = bench::report_page(inputs);
  if (const auto output = arguments.output()) {
    warn_if_misnamed(*output, ".html");
    write_file(*output, page);
    fmt::print(stderr, "wrote {}\n", output->string());
  } else {
    print(page);
  }
  return 0;
}

}  // namespace

Command report_command() {
  return {"qkspec report",
          "Draw verdicts, or your own scans, ablations and training runs, as one HTML file.",
          "[RESULTS_DIR | TABLE...]",
          0,
          SIZE_MAX,
          {{"output,o", "FILE", "the report"},
           {"fill", "PAGE",
            "rewrite a Markdown page's marked parts from the verdicts; may be repeated", true}},
          {"results/latest -o report.html", "heads.csv -o report.html"},
          run_report};
}

}  // namespace qkspec::cli
