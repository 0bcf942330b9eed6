// The plan, and measuring it.
#include <regex>
#include "bench/claims/all.hpp"
#include "bench/plan/measure.hpp"

#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"
#include "qk/train/formation.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/checkpoints.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

bench::Labels tables_of(const bench::Jobs& jobs) {
  bench::Labels tables;
  for (const bench::Job& job : jobs) tables.push_back(job.table);
  return tables;
}

TEST_CASE("the record holds the plan's tables, made by the plan's commands") {
  const Path record = source_path("data/record");
  std::size_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(record))
    bytes += entry.is_regular_file() ? entry.file_size() : 0;
  CHECK(bytes < 15'000'000);
  for (const bench::Job& job : bench::plan({})) {
    CAPTURE(job.table);
    const auto provenance = read_provenance(record / job.table);
    // Verdicts say how many of the later seeds the record has.
    const auto* run = std::get_if<train::RunOptions>(&job.options);
    if (!provenance && run != nullptr && bench::kLaterSeeds.has(run->recipe.seed)) continue;
    REQUIRE(provenance);
    const std::string command = provenance->text("command", 0);
    if (command == "qkspec " + job.arguments()) continue;
    // A run that has passed the plan's loss ends where it does whatever loss it was told to wait
    // for.
    REQUIRE((run != nullptr && run->stop_at_loss));
    const Table table = read_csv(record / job.table);
    const auto passed = train::FormationRule{.threshold = *run->stop_at_loss}.step(table);
    const auto formed = train::FormationRule().step(table);
    REQUIRE((passed && formed));
    CHECK(table.numbers("step").back() == std::max(*passed, *formed + bench::kSettlingSteps));
    const std::regex stop(" --stop-at-loss [0-9.]+");
    CHECK(std::regex_replace(command, stop, "") ==
          std::regex_replace("qkspec " + job.arguments(), stop, ""));
  }
}

TEST_CASE("a claim's requests name just the jobs that it needs") {
  CHECK(tables_of(bench::jobs_for({"co-emergence"}, {})) ==
        bench::Labels{"heads/pythia-410m-series.csv", "heads/pythia-160m-series.csv"});
  CHECK(tables_of(bench::jobs_for({"ginibre-null"}, {})) ==
        bench::Labels{"heads/gpt2-untrained.csv", "heads/gpt2.csv"});
  CHECK(tables_of(bench::jobs_for({"phase-ablation"}, {})) ==
        bench::Labels{"heads/pythia-410m.csv", "heads/pythia-1.4b.csv",
                      "effects/pythia-410m-dInd_rope.csv"});
  CHECK(bench::jobs_for({"phase-ablation"}, {.models = bench::ModelSet::Paper}).size() == 6);
  CHECK(bench::jobs_for({"phase-channel"}, {}).size() == 15 + 5);
  CHECK(bench::jobs_for({"symmetry-slowdown"}, {{bench::Part::Replay}}).size() == 25);
  CHECK(bench::jobs_for({"penalty-gradient"}, {}).size() == 15);
  CHECK_FAILS(bench::jobs_for({"clustering"}, {{bench::Part::Runs}}),
              "no job of that part serves clustering");
  for (const std::string& id : bench::claim_ids()) CHECK(!bench::jobs_for({id}, {}).empty());
}

TEST_CASE(
    "measuring records each table, keeps finished work, and skips only what the hub withholds") {
  const Scratch scratch;
  const ScopedVariable offline("HF_HUB_OFFLINE", "1");
  TinyGpt2(64, 2, 2, 10).save(scratch / "tiny");
  bench::Jobs jobs{
      {"heads/a.csv", scan::ScanOptions{.models = {scratch / "tiny"}, .sequences = 2}, 1},
      {"heads/b.csv", scan::ScanOptions{{"nobody/nothing"}}, 1, "nobody/nothing", 2000}};
  for (const std::uint64_t seed : {0, 1})
    jobs.push_back({fmt::format("runs/{}.csv", seed),
                    train::RunOptions{.recipe = {.seed = seed}, .steps = 1}, 1});
  CHECK_HAS(describe_work(jobs, scratch / "work"), "download 2.0 GB");
  CHECK(measure(jobs, scratch / "work", scratch / "out") == bench::Labels{"heads/b.csv"});
  for (const char* name : {"heads/a.csv.json", "heads/a.composition.csv", "runs/1.csv"})
    CHECK(std::filesystem::exists(scratch / "out" / name));
  CHECK_HAS(describe_work(jobs, scratch / "work"), "3 of 4 jobs are already done");

  write_file(scratch / "tiny/model.safetensors", "damaged");
  measure(jobs, scratch / "work", scratch / "again");
  CHECK(read_file(scratch / "again/heads/a.csv") == read_file(scratch / "out/heads/a.csv"));
  std::get<scan::ScanOptions>(jobs[0].options).sequences = 3;
  CHECK_FAILS(measure(jobs, scratch / "work", scratch / "again"), "model.safetensors");
}

}  // namespace
}  // namespace qkspec::test
