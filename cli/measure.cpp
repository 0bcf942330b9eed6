#include "bench/plan/measure.hpp"

#include <fmt/ranges.h>

#include "bench/claims/all.hpp"
#include "cli/commands.hpp"

namespace qkspec::cli {
namespace {

int run_measure(const Arguments& arguments) {
  bench::Selection selection{
      .models = bench::kModelSets.parse(arguments.text("models").value_or("small")),
      .full = arguments.has("full")};
  for (const std::string& part : arguments.all("part"))
    selection.parts.push_back(bench::kParts.parse(part));
  const bench::Jobs jobs = bench::jobs_for(arguments.all("claim"), selection);
  if (arguments.has("list")) {
    for (const bench::Job& job : jobs) print(job.table + ' ' + job.arguments() + '\n');
    return 0;
  }
  const Path out = arguments.text("out").value_or("results/measured");
  const Path work = arguments.text("work").value_or(out / ".work");
  print(describe_work(jobs, work));
  if (arguments.has("dry-run")) return 0;
  const bench::Labels skipped = measure(jobs, work, out);
  if (skipped.size() < jobs.size()) print(fmt::format("The tables are in {}.\n", out.string()));
  if (skipped.empty()) return 0;
  print(fmt::format("Not measured, for the reasons above: {}. Run this again to retry them.\n",
                    fmt::join(skipped, ", ")));
  return 3;
}

}  // namespace

Command measure_command() {
  return {
      "qkspec measure",
      "Run the experiment's scans, ablations and training, for reproduce --own-tables.",
      "",
      0,
      0,
      {one_of(bench::claim_ids(),
              {"claim", "ID", "only what this claim needs; may be repeated", true}),
       one_of(bench::kParts.spellings, {"part", "NAME",
                                        fmt::format("only one of {}; may be repeated",
                                                    fmt::join(bench::kParts.spellings, ", ")),
                                        true}),
       one_of(bench::kModelSets.spellings,
              {"models", "SET", "small (default), or paper for the paper's seven"}),
       {"full", "", "take every training run to 6,000 steps"},
       {"list", "", "print each job's table and command, and do nothing"},
       {"dry-run", "", "say what would be downloaded and how long it would take, and do nothing"},
       {"out", "DIR", "where the tables go (default: results/measured)"},
       {"work", "DIR", "where jobs are kept, to resume from (default: .work in --out)"}},
      {"--claim co-emergence --out my-tables", "--part scans --models paper --list"},
      run_measure};
}

}  // namespace qkspec::cli
