// The rules for training: replayed runs, the two headline figures, and our questions about delays.
#include <cmath>

#include <utility>
#include "bench/evidence/author.hpp"
#include "qk/table/csv.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

using std::size_t;

TEST_CASE_METHOD(Workbench, "the largest q is checked on new seeds") {
  Tables tables = synthetic_tables();
  CHECK(check_named(judge("formation-delay", tables), "max_q").passed == true);
  // These overlap the free runs so far that q is under 0.05, but over the printed 0.016.
  std::vector steps(15, 900.0);
  std::fill_n(steps.begin(), 7, 1300);
  set_arm(tables, "rope imag", steps);
  const bench::Verdict verdict = judge("formation-delay", tables);
  CHECK(outcome(verdict) == "numbers-differ");
  CHECK(check_named(verdict, "max_q").passed == false);
}

TEST_CASE_METHOD(Workbench,
                 "the ratio is held to 2.9 with both errors, and noise cannot buy a pass") {
  Tables tables = synthetic_tables();
  const auto with = [&](const std::vector<double>& steps) {
    set_arm(tables, "ape sym", steps);
    return judge("symmetry-slowdown", tables);
  };
  const bench::Verdict near = with(around(1600));
  CHECK(outcome(near) == "reproduced");
  CHECK(near.brief == "2.6× on 15 new seeds, within the paper's error");
  CHECK(check_named(near, "former rule: 1 if our interval holds the printed ratio").observed == 0);
  CHECK_HAS(near.reason, "changed after its result was known");
  const bench::Verdict lower = with(around(1400));
  CHECK(outcome(lower) == "numbers-differ");
  CHECK(lower.brief == "2.3× on 15 new seeds, so slower, but by less");
  CHECK(with(around(2300)).brief == "3.7× on 15 new seeds, so slower still");
  CHECK(with(around(300)).brief == "0.5× on 15 new seeds");
  // 1420/620, times exp(2.1448·hypot(10.690/1420, 10.690/620)).
  CHECK_NEAR(check_named(lower, "ratio").high, 2.3846, 1e-4);
  // From SciPy's t.ppf, on Welch's 4.761 degrees of freedom.
  CHECK_NEAR(check_named(lower, "ours over the printed ratio").high, 0.93514, 1e-4);
  CHECK_NEAR(check_named(lower, "ratio that the paper's five seeds allow").low, 2.44, 5e-3);
  const bench::Check wide = check_named(with({600, 1200, 1800, 2400, 3000}), "ratio");
  CHECK((wide.low < 2.9 && wide.high > 2.9 && !wide.passed));
  // Larger than rope sym's 1.65, but not beyond doubt.
  CHECK(
      !check_named(with({700, 900, 1100, 1300, 1600}), "a log ratio larger than rope sym's at 95%")
           .passed);
}

TEST_CASE_METHOD(Workbench,
                 "replayed runs are judged apart from own ones, and as the author's are") {
  Tables tables = synthetic_tables();
  const auto replay = [&] {
    return test::judge({{"claim", {"symmetry-slowdown"}},
                        {"evidence", {"replay"}},
                        {"own-tables", {save(tables)}}})
        .at(0);
  };
  CHECK((replay().evidence_missing && outcome(replay()) == "not-run"));
  // Steps that give the paper's printed means.
  for (const auto& [arm, steps] :
       std::map<std::string, std::vector<double>>{{"ape free", {600, 600, 600, 600, 600}},
                                                  {"ape sym", {1700, 1700, 1700, 1800, 1800}},
                                                  {"rope free", {900, 900, 900, 1000, 1000}},
                                                  {"rope sym", {1500, 1500, 1600, 1600, 1600}},
                                                  {"rope imag", {1200, 1300, 1300, 1300, 1300}}})
    set_arm(tables, arm + " streams=paper", steps);
  CHECK(outcome(replay()) == "reproduced");
  set_arm(tables, "ape sym streams=paper", {1800, 1800, 1800, 1800, 1700});  // 2.97 is no match
  CHECK(outcome(replay()) == "numbers-differ");
  set_arm(tables, "ape sym streams=paper", around(300));
  CHECK(outcome(replay()) == "contradicted");
  CHECK(outcome(judge("symmetry-slowdown", tables)) == "reproduced");
  CHECK(!test::judge({{"claim", {"clustering"}}, {"evidence", {"replay"}}}).at(0).evidence_missing);
}

TEST_CASE_METHOD(Workbench, "a control arm is placed against the midpoint, at both thresholds") {
  Tables tables = synthetic_tables();  // ape free forms at 620 and ape sym at 1720, on average
  const auto at = [&](const char* claim, const std::string& penalty, double formed,
                      double sharpening = 100) {
    for (const char* positions : {"ape ", "rope "})
      set_arm(tables, positions + penalty, around(formed), sharpening);
    return judge(claim, every_20_steps(tables));
  };
  const bench::Verdict early = at("placebo-control", "placebo", 700);
  CHECK(outcome(early) == "supported");
  CHECK_NEAR(check_named(early, "ape placebo share of the delay").observed, 1.0 / 11, 1e-12);
  // Each arm's mean has a standard error of 20, and t is 2.7764.
  CHECK_NEAR(check_named(early, "ape placebo from the midpoint").high,
             -450 + 2.7764 * 20 * std::sqrt(1.5), 0.01);
  CHECK(outcome(at("placebo-control", "placebo", 1100)) == "inconclusive");
  CHECK_HAS(early.reason, "ape placebo forms at step 720, ape free at 620 and ape sym at 1720");
  const bench::Verdict never = at("placebo-control", "placebo", 9999);
  CHECK(outcome(never) == "unsupported");
  CHECK_HAS(never.reason, "ape placebo forms at step 6000 or later");
  CHECK(outcome(at("symmetry-itself", "tied", 1500)) == "supported");
  CHECK(outcome(at("symmetry-itself", "tied", 700)) == "unsupported");
  const bench::Verdict split = at("symmetry-itself", "tied", 700, 1000);
  CHECK(outcome(split) == "inconclusive");
  CHECK_HAS(split.reason, "the rule fails at ce_pred < 2.154, and holds at < 0.5");
  tables["ape sym 4"] = synthetic_run("ape sym", 4, 9999);
  CHECK(outcome(at("symmetry-itself", "tied", 5000)) == "inconclusive");  // sym may form later yet
}

TEST_CASE_METHOD(Workbench, "full-ban needs every run to learn under the ban") {
  const std::string banned = "rope imag streams=paper qk_bias=off";
  Tables tables;
  set_arm(tables, "rope free streams=paper qk_bias=off", around(1000));
  set_arm(tables, banned, around(1800));
  CHECK(outcome(judge("full-ban", every_20_steps(tables))) == "supported");
  fill(tables[banned + " 1"], "penalty", 0.02);
  CHECK(outcome(judge("full-ban", every_20_steps(tables))) == "unsupported");
  tables[banned + " 1"] = synthetic_run(banned, 1, 9999);
  CHECK(outcome(judge("full-ban", every_20_steps(tables))) == "unsupported");
  tables[banned + " 1"] = synthetic_run(banned, 1, 9999, 3000);
  CHECK(outcome(judge("full-ban", every_20_steps(tables))) == "inconclusive");
}

TEST_CASE_METHOD(Workbench, "runs-from-seeds turns on one evaluation", "[.author]") {
  const ScopedVariable named("QKSPEC_AUTHOR_TABLES", author_tables().string());
  const bench::AuthorTables authors({author_tables(), false});
  Tables tables;
  for (const bench::Recipe& arm : bench::kGrid) {
    for (size_t seed = 0; seed < 5; ++seed) {
      const bench::Run run = authors.run(bench::with_seed(arm, seed));
      Table& copy = tables[run_name(run.recipe)] =
          synthetic_run(arm_name(arm) + " streams=paper", run.recipe.seed, 0);
      copy.set("ce_pred", run["ce_pred"]);
    }
  }
  CHECK(outcome(judge("runs-from-seeds", tables)) == "supported");
  const auto with = [&](size_t changed, double by) {
    Tables doctored = tables;
    edit(doctored["ape free seed 3"], "ce_pred",
         [=](double loss, size_t row) { return row == changed ? loss + by : loss; });
    return outcome(judge("runs-from-seeds", doctored));
  };
  CHECK(with(2, 0.002) == "supported");  // which is only reported
  CHECK(with(6, 2) == "unsupported");    // it now forms an evaluation later
  CHECK(with(9, 0.002) == "supported");
  edit(tables["ape free seed 3"], "ce_pred",
       [](double loss, size_t row) { return row == 4 ? loss + 0.002 : loss; });
  const bench::Verdict drifted = judge("runs-from-seeds", tables);
  CHECK_HAS(drifted.reason, "changed after its result was known");
  CHECK_HAS(drifted.reason, "1 of these runs miss");
  CHECK(check_named(drifted, "largest difference in the first 300 steps").observed < 1e-6);
  CHECK_NEAR(check_named(drifted, "largest difference before formation").observed, 0.002, 1e-3);
  tables.erase("rope sym seed 1");
  CHECK(outcome(judge("runs-from-seeds", tables)) == "inconclusive");
}

// Gives the best head of each of an arm's runs value(step) for a measure, and the others 0.5.
void set_measure(Tables& tables, const std::string& arm, const std::string& measure,
                 const std::function<double(double)>& value) {
  for (auto& [name, run] : tables) {
    for (size_t head = 0; name.starts_with(arm) && head < 8; ++head) {
      std::vector<double> values = run.numbers("step");
      for (double& step : values) step = head == 2 ? value(step) : measure == "prev" ? 0 : 0.5;
      run.set(fmt::format("{}_{}_{}", measure, head / 4, head % 4), values);
    }
  }
}

TEST_CASE_METHOD(Workbench,
                 "controlled-clustering reads the percentile, on the later seeds alone") {
  Tables tables = synthetic_tables();
  const auto with = [&](double rope, double ape) {
    set_measure(tables, "rope free", "D_head", [=](double) { return rope; });
    set_measure(tables, "ape free", "D_head", [=](double) { return ape; });
    return judge("controlled-clustering", every_20_steps(tables));
  };
  for (const char* arm : {"ape free", "rope free"}) set_arm(tables, arm, {600, 600, 600, 600});
  CHECK(outcome(with(0.7, 0.3)) == "not-run");
  for (const char* arm : {"ape free", "rope free"}) set_arm(tables, arm, std::vector(15, 600.0));
  CHECK(outcome(with(0.7, 0.3)) == "supported");
  CHECK(outcome(with(0.3, 0.7)) == "unsupported");
  CHECK(outcome(with(0.9, 0.6)) == "inconclusive");  // both rank first in their models
  const Table whole = std::exchange(tables["ape free 12"], synthetic_run("ape free", 12, 600, 700));
  CHECK_HAS(with(0.7, 0.3).reason, "The rule needs all of its runs; missing: ape free seed 12");
  tables["ape free 12"] = whole;
  set_measure(tables, "ape free", "prev", [](double) { return 0.2; });
  const bench::Verdict headless = with(0.7, 0.3);
  CHECK(outcome(headless) == "inconclusive");
  CHECK_HAS(headless.reason,
            "ape free seeds 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, with no previous-token head");
}

TEST_CASE_METHOD(Workbench, "toy-co-emergence follows the best prev head") {
  Tables tables = synthetic_tables();
  set_measure(tables, "rope free", "D_head", [](double) { return 0.7; });
  set_measure(tables, "rope free", "prev", [](double step) { return step < 800 ? 0.1 : 0.9; });
  for (const auto& [onset, expected] : {std::pair{1000, "supported"},
                                        {700, "unsupported"},
                                        {1100, "unsupported"},
                                        {9999, "unsupported"}}) {
    set_measure(tables, "rope free", "rope_imag_frac",
                [at = onset](double step) { return step < at ? 0.5 : 0.6; });
    CHECK(outcome(judge("toy-co-emergence", every_20_steps(tables))) == expected);
  }
}

}  // namespace
}  // namespace qkspec::test
