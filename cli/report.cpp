#include "bench/report/figures.hpp"
#include "bench/report/pages.hpp"
#include "cli/commands.hpp"
#include "qk/support/outputs.hpp"

namespace qkspec::cli {
namespace {

struct ReportOptions {
  Paths pages_to_fill{};
  std::optional<Path> figures{};
};

Settings settings_of(ReportOptions& o) {
  return {
      {"figures", "DIR",
       "save each chart here as an SVG file, with its points beside it as CSV, and do not print the report",
       field::text(o.figures)},
      {"fill", "PAGE",
       "in this Markdown file, rewrite the parts that are marked to be filled from the verdicts",
       field::text(o.pages_to_fill)}};
}

int run_report(const Arguments& arguments) {
  const auto [pages, figures] = parsed<ReportOptions>(arguments);
  Paths inputs(arguments.operands.begin(), arguments.operands.end());
  if (inputs.empty()) inputs = {"results/latest"};
  Paths outputs = pages;
  if (const auto output = arguments.output()) outputs.push_back(*output);
  if (const auto output = arguments.output()) require_ending(*output, ".html");
  require_writable(outputs, bench::files_of_report(inputs));
  if (!pages.empty()) {
    if (inputs.size() > 1)
      fail("--fill reads one folder of verdicts; remove {}", inputs[1].string());
    const bench::Results results = bench::read_results(inputs[0]);
    for (const Path& page : pages)
      write_file(page, bench::fill_in(read_file(page), page, results.verdicts));
    if (!arguments.output() && !figures) return 0;
  }
  const bench::Html html = bench::report_page(inputs);
  if (figures) {
    if (html.figures.empty())
      fail("{}: gives a report with no chart, so there is no figure to save; leave out --figures",
           inputs[0].string());
    write_figures(*figures, html.figures);
    fmt::print(stderr, "wrote {} figure{} to {}\n", html.figures.size(),
               html.figures.size() == 1 ? "" : "s", figures->string());
  }
  if (const auto output = arguments.output()) {
    write_file(*output, html.page);
    fmt::print(stderr, "wrote {}\n", output->string());
  } else if (!figures) {
    print(html.page);
  }
  return 0;
}

}  // namespace

Command report_command() {
  return {
      "qkspec report",
      R"(Draw verdicts, or your own scans, ablations and training runs, as one HTML file.

RESULTS_DIR is a folder that qkspec reproduce wrote; with no argument, it is results/latest.
A TABLE is one that scan, ablate or train wrote.)",
      "[RESULTS_DIR | TABLE...]",
      0,
      SIZE_MAX,
      listed<ReportOptions>({{"output,o", "FILE", "save the report here, and do not print it"}}),
      {"results/latest -o report.html", "heads.csv -o report.html", "runs --figures figures"},
      run_report};
}

}  // namespace qkspec::cli
