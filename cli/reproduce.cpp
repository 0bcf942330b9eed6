#include "cli/reproduce.hpp"

#include "bench/claims/all.hpp"
#include "bench/harness/judge.hpp"
#include "cli/commands.hpp"
#include "qk/support/contains.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::cli {
namespace {

int run_reproduce(const Arguments& arguments) {
  auto options = parsed<ReproduceOptions>(arguments);
  if (!options.preview) options.out = options.out.value_or("results/latest");
  const auto [results, exit] = reproduce(options);
  print(bench::terminal_page(results, options.details));
  if (options.preview) return 0;
  print(
      fmt::format("\nEvery check and chart is in {}.\n", (*options.out / "report.html").string()));
  return bench::announce(exit);
}

}  // namespace

Settings settings_of(ReproduceOptions& o) {
  return Settings{{"claim", "ID", "judge only this claim or question, such as clustering",
                   field::text(o.claims, bench::claim_ids())}} +
         settings_of(o.judging) +
         Settings{
             {"headline", "", "judge only the paper's four main claims",
              field::on_switch(o.headline)},
             {"details", "", "print every claim and question, and not only the summary",
              field::on_switch(o.details)},
             {"strict", "",
              "exit 3 if a verdict that has an expected outcome did not run or was not compared with it, if there is no such verdict, or if a table of yours is left out",
              field::on_switch(o.strict)},
             {"out", "DIR", "where the verdicts and the report go (default: results/latest)",
              field::text(o.out)},
             {"write-expected", "FILE", "save these outcomes for --expected, and exit 0",
              field::text(o.write_expected)},
             {"preview", "", "print the verdicts, write nothing, and exit 0",
              field::on_switch(o.preview)}};
}

Reproduction reproduce(const ReproduceOptions& options) {
  if (options.strict && (options.preview || options.write_expected))
    fail("--{} always exits 0, so --strict could not fail; drop one of them",
         options.preview ? "preview" : "write-expected");
  if (options.preview && (options.out || options.write_expected))
    warn(fmt::format("--{} is not used, since --preview writes nothing",
                     options.out ? "out" : "write-expected"));
  const auto claims = bench::select_claims(options.claims, options.headline);
  bench::Judge judge(options.judging, bench::claim_ids());
  Paths outputs = options.out ? bench::result_files(*options.out) : Paths();
  if (options.write_expected)
    std::ranges::copy(table_paths(*options.write_expected), std::back_inserter(outputs));
  if (!options.preview) require_writable(outputs, judge.given_files());
  Reproduction made{{judge.judge(claims), judge.notes()}};
  for (const std::string& id : options.claims) {
    if (!contains(made.results.verdicts, id, &bench::Verdict::claim))
      warn(fmt::format("--claim {} is not used, since it is judged only on own evidence", id));
  }
  if (options.preview) return made;
  if (options.judging.expected && !options.strict && !judge.expects_any(made.results.verdicts))
    fail(
        "{}: lists none of the selected verdicts, and so checks nothing; select others, or drop --expected",
        options.judging.expected->string());
  const bench::Labels unverified =
      options.strict ? judge.require_expected(claims, made.results.verdicts) : bench::Labels();
  if (!options.write_expected) made.exit = bench::exit_of(made.results.verdicts);
  for (const std::string& reason : unverified) {
    // This comes before a changed outcome, whose status 1 some scripts let pass.
    made.exit.status = bench::ExitStatus::EvidenceMissing;
    made.exit.reasons.push_back("--strict fails: " + reason);
  }
  if (options.out) bench::write_results(*options.out, made.results);
  if (options.write_expected) bench::write_expected(*options.write_expected, made.results.verdicts);
  return made;
}

Command reproduce_command() {
  return {"qkspec reproduce",
          R"(Give each of the paper's claims a verdict, from tables already measured.

It reads the measurements that come with qkspec, the author's tables if it can get them, and any
tables of yours. It exits with 1 if an outcome differs from the expected one.)",
          "",
          0,
          0,
          listed<ReproduceOptions>(),
          {"--claim clustering --evidence author", "--own-tables my-tables --out my-verdicts"},
          run_reproduce};
}

}  // namespace qkspec::cli
