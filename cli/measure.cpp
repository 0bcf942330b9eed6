#include "bench/plan/measure.hpp"

#include <algorithm>

#include "bench/claims/all.hpp"
#include "bench/plan/go_text.hpp"
#include "cli/commands.hpp"
#include "qk/hub/http.hpp"
#include "qk/support/contains.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::cli {
namespace {

struct MeasureOptions {
  bench::Labels claims{};
  bench::JobFilter selection{};
  std::optional<Path> text{};
  bool again = false;
  bool list = false;
  bool dry_run = false;
  bool only_text = false;
  Path out = "results/measured";
  std::optional<Path> work{};
};

Settings settings_of(MeasureOptions& o) {
  return {
      {"claim", "ID", "measure only what this claim or question needs",
       field::text(o.claims, bench::claim_ids())},
      {"part", "NAME",
       "measure only one part: scans of models, sweeps (an ablation of every head), ablations (of two heads), series (Pythia's checkpoints), runs (on new seeds), replay (the paper's runs), controls (our extra runs), text (language models trained on text), or live (what make reproduce measures)",
       field::choice(o.selection.parts, bench::kParts)},
      {"models", "SET",
       "small, for the models that come measured with qkspec, or paper, for the paper's seven",
       field::choice(o.selection.models, bench::kModelSets)},
      {"full", "", "take every training run to its last step, even after it has learnt",
       field::on_switch(o.selection.full)},
      {"text", "FILE",
       "your copy of the Go sources that --part text trains on (default: fetched with Debian's apt-get)",
       field::text(o.text)},
      {"fetch-text", "", "only put that text where the commands of --list read it",
       field::on_switch(o.only_text)},
      {"again", "", "also measure the tables that are already in --out", field::on_switch(o.again)},
      {"list", "", "print each job's table and command, and do nothing", field::on_switch(o.list)},
      {"dry-run", "", "say what would be downloaded and how long it would take, and do nothing",
       field::on_switch(o.dry_run)},
      {"out", "DIR", "where the tables go", field::text(o.out)},
      {"work", "DIR", "where jobs are kept, to resume from (default: .work in --out)",
       field::text(o.work)}};
}

int fetch_text(const MeasureOptions& options, const Path& path) {
  if (options.list || options.dry_run)
    fail("--{} does nothing, and --fetch-text writes a file; drop one of them",
         options.list ? "list" : "dry-run");
  try {
    options.text ? bench::supply_go_text(*options.text, path) : bench::fetch_go_text(path);
  } catch (const hub::Unavailable& error) {
    inform("qkspec: " + printable(error.what()));
    return 3;
  }
  print(fmt::format("The text is in {}.\n", path.string()));
  return 0;
}

int run_measure(const Arguments& arguments) {
  const auto options = parsed<MeasureOptions>(arguments);
  const Path work = options.work.value_or(options.out / ".work");
  const Path text = bench::go_text_path(work);
  if (options.only_text) return fetch_text(options, text);
  bench::Jobs all = bench::jobs_for(options.claims, options.selection);
  if (!locate_text(all, options.list ? options.text.value_or(text) : text, bench::data_folder()) &&
      options.text)
    warn("--text is not used, since none of these jobs trains on text; add --part text");
  if (options.list) {
    for (const bench::Job& job : all) print(job.table + ' ' + job.runnable() + '\n');
    return 0;
  }
  const bench::Jobs jobs = options.again ? all : unrecorded(all, options.out);
  if (jobs.size() < all.size())
    print(fmt::format("{} of {} tables are already in {}; --again measures those too.\n",
                      all.size() - jobs.size(), all.size(), options.out.string()));
  if (jobs.empty()) return 0;
  if (options.text && !options.dry_run && contains(jobs, bench::Part::Text, &bench::Job::part))
    bench::supply_go_text(*options.text, text);
  print(describe_work(jobs, work));
  if (options.dry_run) return 0;
  const bench::Labels skipped = measure(jobs, work, options.out);
  if (skipped.size() < jobs.size())
    print(fmt::format("The tables are in {}.\n", options.out.string()));
  if (skipped.empty()) return 0;
  print(fmt::format("Not measured, for the reasons above: {}. Run this again to retry them.\n",
                    bench::some_names(skipped, 5)));
  return 3;
}

}  // namespace

Command measure_command() {
  return {"qkspec measure",
          R"(Run the scans, ablations and training runs that the claims are judged on.

All of them take hours, so try --dry-run first. A stopped command resumes when it is run again.
To judge the tables, give their folder to qkspec reproduce --own-tables.)",
          "",
          0,
          0,
          listed<MeasureOptions>(),
          {"--claim co-emergence --out my-tables", "--part scans --models paper --list",
           "--part text --dry-run"},
          run_measure};
}

}  // namespace qkspec::cli
