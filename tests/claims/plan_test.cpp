// The claims' needs, and the plan that is their union.
#include <set>

#include "bench/claims/all.hpp"
#include "bench/harness/judge.hpp"
#include "bench/plan/kept.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

using bench::Labels;
using bench::Part;

Labels commands_of(const bench::Jobs& jobs) {
  Labels lines;
  for (const bench::Job& job : jobs) lines.push_back(job.table + ' ' + job.arguments());
  return lines;
}

TEST_CASE("the record has every table of the plan, made by the plan's command, and no other") {
  const Path record = source_path("data/record");
  std::set<Path> planned;
  const auto require_recorded = [&](const bench::Job& job) {
    CAPTURE(job.table);
    CHECK(is_reusable(job, record / job.table));
    for (const Path& table : tables_beside(job, record / job.table))
      planned.insert({table, with_suffix(table, ".json")});
  };
  for (const bench::Job& job : bench::jobs_for({}, {})) require_recorded(job);
  for (const bench::Job& job : bench::jobs_for({}, {{Part::Text}})) require_recorded(job);
  std::size_t text_bytes = 0;
  std::size_t other_bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(record)) {
    if (!entry.is_regular_file()) continue;
    CAPTURE(entry.path());
    CHECK(planned.contains(entry.path()));
    (entry.path().parent_path() == record / "text" ? text_bytes : other_bytes) += entry.file_size();
  }
  CHECK(text_bytes < 4'000'000);
  CHECK(other_bytes < 18'000'000);
}

TEST_CASE("a claim gets only its own jobs, each as the whole plan has it") {
  const Labels all = commands_of(bench::jobs_for({}, {}));
  const Labels scan = commands_of(bench::jobs_for({"head-taxonomy"}, {}));
  REQUIRE(scan.size() == 1);
  CHECK_HAS(scan[0], "--null 300 --composition 5.1,5.5,6.9");  // which two other claims need
  CHECK(std::ranges::count(all, scan[0]) == 1);
  for (const bench::Job& job : bench::jobs_for({"symmetry-slowdown"}, {{Part::Replay}}))
    CHECK_HAS(job.arguments(), "--streams paper");
  CHECK_FAILS(bench::jobs_for({"clustering"}, {{Part::Runs}}),
              "no job of that part serves clustering");
}

TEST_CASE("a run that two claims need goes as far as either asks, in any order") {
  const bench::Recipe arm{Positions::Alibi, train::Arm::Sym};
  const auto ending = [&](const bench::Until& first, const bench::Until& second) {
    const bench::Runs a{{arm}, {7, 7}, first};
    const bench::Runs b{{arm}, {7, 7}, second};
    const bench::Jobs jobs = bench::plan({a, b}, {});
    REQUIRE(jobs.size() == 1);
    CHECK(commands_of(jobs) == commands_of(bench::plan({b, a}, {})));
    const auto& options = std::get<train::RunOptions>(jobs[0].options);
    return std::pair(options.stop_after_formation.value_or(0), options.stop_at_loss.value_or(0));
  };
  using Ending = std::pair<std::size_t, double>;
  CHECK(ending({100, 0.3}, {500, 0.5}) == Ending(500, 0.3));
  CHECK(ending({100}, {.loss = 0.5}) == Ending(100, 0.5));
  CHECK(ending({100, 0.3}, {}) == Ending(0, 0));
}

TEST_CASE("a need that no job can meet is an error") {
  const auto planned = [](const bench::Need& need) { bench::plan({need}, {}); };
  CHECK_FAILS(planned(bench::Scans{{"gpt3"}}), "needs the model 'gpt3'");
  CHECK_FAILS(planned(bench::Sweeps{{"gpt2"}, "dInd_rope"}), "no rotary phase to remove");
  CHECK_FAILS(planned(bench::Sweeps{{"gpt2"}, "dLoss"}), "no ablation measures 'dLoss'");
  CHECK_FAILS(planned(bench::Checkpoints{{"gpt2"}}), "only Pythia's are known");
  CHECK_FAILS(planned(bench::Runs{{{Positions::Ape, train::Arm::Imag}}, {0, 4}, {}}),
              "no rotary phase to ban");
  CHECK_FAILS(planned(bench::Runs{{bench::kApeFree}, {4, 0}, {}}), "no seed");
}

TEST_CASE_METHOD(Workbench, "a claim with a new arm needs nothing outside its own file") {
  static const bench::Recipe arm{Positions::Alibi, train::Arm::Sym};
  const auto rule = [](bench::Evidence& evidence, bench::Checks& checks) {
    for (const bench::Run& run : evidence.runs(arm, {0, 0}))
      checks.conclusion("solved", run["ce_pred"].back() < 0.35, run["ce_pred"].back());
  };
  bench::Claim claim{"new", "", "", "solved", {}, rule};
  bench::Judge judge({.evidence = {bench::EvidenceKind::Own},
                      .own_tables = {save({{"run", synthetic_run("alibi sym", 0, 600)}})}});
  claim.needs = {bench::Runs{{bench::kApeFree}, {0, 0}, {}, {.optional = true}}};
  CHECK_FAILS(judge.decide(claim, bench::EvidenceKind::Own),
              "reads runs of alibi sym, which nothing would train");
  claim.needs = {bench::Runs{{arm}, {0, 0}, {}}};
  CHECK(outcome(judge.decide(claim, bench::EvidenceKind::Own)) == "reproduced");
  CHECK(
      commands_of(bench::plan(claim.needs, {{Part::Controls}})) ==
      Labels{
          "runs/alibi_sym_seed0.csv train --positions alibi --penalty sym --seed 0 --eval-every 20 --steps 6000"});
}

}  // namespace
}  // namespace qkspec::test
