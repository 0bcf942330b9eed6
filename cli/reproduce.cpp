#include <fmt/format.h>

#include "bench/claims/all.hpp"
#include "bench/harness/judge.hpp"
#include "bench/report/report.hpp"
#include "cli/commands.hpp"
#include "qk/support/outputs.hpp"

namespace qkspec::cli {
namespace {

int run_reproduce(const Arguments& arguments) {
  const auto claims = bench::select_claims(arguments.all("claim"), arguments.has("headline"));
  const Path out = arguments.text("out").value_or("results/latest");
  bench::Judge judge(arguments, bench::claim_ids());
  const bool preview = arguments.has("preview");
  Paths outputs = preview ? Paths() : bench::result_files(out);
  if (const auto path = arguments.text("write-expected")) outputs.emplace_back(*path);
  require_writable(outputs, judge.given_files());
  const bench::Results results{judge.judge(claims), judge.notes()};
  const bench::Verdicts& verdicts = results.verdicts;
  if (!preview) bench::write_results(out, results);
  print(bench::terminal_page(results));
  if (preview) return 0;
  print(fmt::format("\nEvery check and chart is in {}.\n", (out / "report.html").string()));
  if (const auto path = arguments.text("write-expected")) {
    bench::write_expected(*path, verdicts);
    return 0;
  }
  return bench::exit_status(verdicts);
}

}  // namespace

Command reproduce_command() {
  std::vector<Option> options = bench::Judge::options();
  options.insert(options.begin(), {"claim", "ID", "judge only this claim; may be repeated", true});
  options[0].choices = bench::claim_ids();
  options.push_back({"headline", "", "judge only the four headline claims"});
  options.push_back({"out", "DIR", "where the verdicts go (default: results/latest)"});
  options.push_back(
      {"write-expected", "FILE", "record these outcomes as the expected ones, and exit 0"});
  options.push_back({"preview", "", "print the verdicts, write nothing, and exit 0"});
  return {"qkspec reproduce",
          "Judge the paper's claims on the evidence at hand; measures nothing.",
          "",
          0,
          0,
          options,
          {"--claim clustering --evidence author", "--own-tables my-tables --out my-verdicts"},
          run_reproduce};
}

}  // namespace qkspec::cli
