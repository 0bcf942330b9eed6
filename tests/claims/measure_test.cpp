// Doing the plan's jobs: what is kept, what is done again, and what is never replaced.
#include "bench/plan/measure.hpp"
#include "bench/claims/all.hpp"
#include "bench/plan/kept.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/checkpoints.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

struct TinyJobs {
  TinyJobs() {
    TinyGpt2(64, 2, 2, 10).save(scratch / "tiny");
    jobs.push_back(
        {"heads/a.csv", scan::ScanOptions{.models = {scratch / "tiny"}, .sequences = 2}, 1});
    jobs.push_back({"runs/0.csv", train::RunOptions{.steps = 1}, 1});
  }

  Scratch scratch;
  ScopedVariable offline{"HF_HUB_OFFLINE", "1"};
  Path work = scratch / "work";
  Path out = scratch / "out";
  bench::Jobs jobs;
};

void cut_short(const Path& path) {
  std::filesystem::resize_file(path, std::filesystem::file_size(path) / 2);
}

TEST_CASE_METHOD(TinyJobs, "measuring keeps finished work, and skips only what the hub withholds") {
  jobs.push_back({"heads/b.csv", scan::ScanOptions{{"nobody/nothing"}}, 1, "nobody/nothing", 2000});
  CHECK_HAS(describe_work(jobs, work), "download 2.0 GB");
  CHECK(measure(jobs, work, out) == bench::Labels{"heads/b.csv"});
  for (const char* name : {"heads/a.csv.json", "heads/a.composition.csv", "runs/0.csv"})
    CHECK(std::filesystem::exists(out / name));
  CHECK_HAS(describe_work(jobs, work), "2 of 3 jobs are already done");

  write_file(scratch / "tiny/model.safetensors", "damaged");
  measure(jobs, work, scratch / "again");
  CHECK(read_file(scratch / "again/heads/a.csv") == read_file(out / "heads/a.csv"));
  std::get<scan::ScanOptions>(jobs[0].options).sequences = 3;
  CHECK_FAILS(measure(jobs, work, scratch / "again"), "model.safetensors");
}

TEST_CASE_METHOD(TinyJobs, "kept work that is damaged is measured again") {
  measure(jobs, work, out);
  for (const std::string name : {"heads/a.csv", "heads/a.composition.csv", "runs/0.csv"}) {
    const std::string whole = read_file(out / name);
    for (const char* ending : {"", ".json"}) {
      CAPTURE(name, ending);
      for (const auto& entry : std::filesystem::recursive_directory_iterator(work)) {
        if (entry.path().filename() == Path(name + ending).filename()) cut_short(entry.path());
      }
      CHECK_HAS(describe_work(jobs, work), "1 of 2 jobs are already done");
      measure(jobs, work, out);
      CHECK(read_file(out / name) == whole);
      CHECK(is_intact(jobs[0], out / jobs[0].table));
    }
  }
}

TEST_CASE_METHOD(TinyJobs, "measuring replaces no file that qkspec did not write") {
  for (const char* name : {"heads/a.csv", "heads/a.composition.csv", "runs/0.csv.json"}) {
    write_file(out / name, "my notes\n");
    CHECK_FAILS(measure(jobs, work, out), std::string(name) + ": would be replaced");
    CHECK(read_file(out / name) == "my notes\n");
    CHECK(!std::filesystem::exists(work));
    std::filesystem::remove(out / name);
  }
}

TEST_CASE("only what is missing from the record, damaged or too short is measured again") {
  const Scratch copy;
  std::filesystem::copy(source_path("data/record/runs"), copy / "runs");
  const auto left = [&](bool full) {
    bench::Labels tables;
    const bench::JobFilter selection{.parts = {bench::Part::Runs}, .full = full};
    for (const bench::Job& job : unrecorded(bench::jobs_for({}, selection), copy.path))
      tables.push_back(job.table);
    return tables;
  };
  CHECK(left(false).empty());
  CHECK(std::ranges::count(left(true), "runs/ape_free_seed0.csv") == 0);  // it has 6,000 steps
  CHECK(std::ranges::count(left(true), "runs/ape_free_seed1.csv") == 1);
  cut_short(copy / "runs/ape_sym_seed1.csv");
  std::filesystem::remove(copy / "runs/rope_sym_seed2.csv");
  for (const std::string ending : {".csv", ".csv.json"})
    write_file(copy / ("runs/ape_free_seed3" + ending),
               read_file(copy / ("runs/ape_free_seed4" + ending)));
  CHECK(left(false) == bench::Labels{"runs/ape_sym_seed1.csv", "runs/rope_sym_seed2.csv",
                                     "runs/ape_free_seed3.csv"});

  const Outcome done = run({"qkspec", "measure", "--part", "replay", "--out", copy.path});
  CHECK(done.status == 0);
  CHECK_HAS(done.out, "25 of 25 tables are already in");
  CHECK_HAS(
      run({"qkspec", "measure", "--part", "replay", "--out", copy.path, "--again", "--dry-run"})
          .out,
      "25 training runs");
}

}  // namespace
}  // namespace qkspec::test
