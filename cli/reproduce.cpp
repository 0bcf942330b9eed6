#include <fmt/format.h>

#include "bench/claims/all.hpp"
#include "bench/harness/judge.hpp"
#include "bench/report/report.hpp"
#include "cli/commands.hpp"

namespace qkspec::cli {
namespace {

int run_reproduce(const Arguments& arguments) {
  const std::vector<bench::Claim> claims = bench::select_claims(arguments.all("claim"));
  const Path out = arguments.text("out").value_or("results/latest");
  bench::Judge judge(arguments);
  const bool preview = arguments.has("preview");
  if (!preview) bench::require_writable_results(out);
  const std::vector<bench::Verdict> verdicts = judge.judge(claims);
  if (preview) {
    print(bench::terminal_table(verdicts));
    return 0;
  }
  bench::write_results(out, verdicts);
  print(bench::terminal_table(verdicts) + bench::terminal_notes(verdicts));
  print(
      fmt::format("\nOpen {} for every check and figure.\nverdicts.md, verdicts.json and junit.xml "
                  "stand beside it.\n",
                  (out / "report.html").string()));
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
  options.push_back({"out", "DIR", "where the verdicts go (default: results/latest)"});
  options.push_back(
      {"write-expected", "FILE", "record these outcomes as the expected ones, and exit 0"});
  options.push_back({"preview", "", "print the table alone, write nothing, and exit 0"});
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
