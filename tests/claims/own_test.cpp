// The rules, on invented evidence that needs neither the author's tables nor a network.
#include "bench/claims/all.hpp"
#include "bench/report/results.hpp"
#include "qk/eig/solvers.hpp"
#include "qk/scan/scan.hpp"
#include "qk/table/csv.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/checkpoints.hpp"

namespace qkspec::test {
namespace {

using bench::Verdict;
using std::size_t;
using Doctor = std::function<void(Tables&)>;

// One for each clause of each rule.
std::multimap<std::string, Doctor> doctors() {
  return {
      {"clustering", [](Tables& t) { negate(t["rope-1"], "D_head"); }},
      {"co-emergence", [](Tables& t) { negate(t["step512"], "rope_imag_frac"); }},
      {"co-emergence", [](Tables& t) { fill(t["step256"], "icl_score", -5); }},
      {"formation-delay",
       [](Tables& t) {
         set_arm(t, "rope imag", {300, 300, 400, 400, 500});
       }},
      {"symmetry-slowdown",
       [](Tables& t) {
         set_arm(t, "ape sym", {300, 300, 300, 300, 400});
       }},
      {"symmetry-slowdown",
       [](Tables& t) {
         set_arm(t, "rope sym", {5000, 5000, 5000, 5000, 5100});
       }},
      {"phase-ablation",
       [](Tables& t) {
         edit(t["effects-pythia"], "dInd_rope",
              [](double x, size_t row) { return row == 2 ? 9 : x; });
       }},
      {"rerouting", [](Tables& t) { fill(t["ape sym 3"], "ce_pred", 3); }},
      {"rerouting", [](Tables& t) { fill(t["rope imag 1"], "penalty", 0.02); }},
      {"phase-channel", [](Tables& t) { fill(t["rope sym 2"], "dir_frac_0_2", 0.2); }},
      {"phase-channel", [](Tables& t) { fill(t["rope sym 2"], "rope_imag_frac_0_2", 0.3); }},
      {"phase-channel", [](Tables& t) { fill(t["rope sym 2"], "kernel_back2_0_2", 9); }},
      {"phase-channel", [](Tables& t) { fill(t["rope sym 2"], "dir_frac_0_2", kMissing); }},
      {"ginibre-null", [](Tables& t) { fill(t["untrained"], "D_head", 0.65); }},
      {"ginibre-null",
       [](Tables& t) {
         edit(t["gpt2"], "dir_frac_z", [](double z, size_t row) { return row < 15 ? 0 : z; });
       }},
      {"late-suppression",
       [](Tables& t) { edit(t["step1000"], "D_head", [](double x, size_t) { return x - 0.2; }); }},
      {"head-taxonomy", [](Tables& t) { negate(t["gpt2"], "imag_mass"); }},
      {"head-taxonomy", [](Tables& t) { t["gpt2"].set("copying", t["gpt2"].numbers("prev")); }},
      {"k-composition", [](Tables& t) { negate(t["composition"], "k_composition"); }},
      {"symmetric-load", [](Tables& t) { fill(t["effects-gpt2"], "dCE_sym", 0.3); }},
      {"symmetric-load", [](Tables& t) { negate(t["effects-gpt2"], "dICL_sym"); }},
      {"incremental-validity", [](Tables& t) { negate(t["pythia-410m"], "D_head"); }},
      {"incremental-validity", [](Tables& t) { negate(t["gpt2"], "D_head"); }},
      {"head-triage",
       [](Tables& t) {
         for (const char* measure : {"rope_imag_frac", "D_head"}) negate(t["rope-2"], measure);
       }},
      {"phase-attenuation", [](Tables& t) { negate(t["pythia-410m"], "rope_imag_frac"); }},
      {"phase-attenuation",
       [](Tables& t) { t["pythia-410m"].set("D_head", t["pythia-410m"].numbers("prev")); }}};
}

TEST_CASE_METHOD(Workbench, "doctored tables turn each claim's verdict, and the exit status") {
  const Tables sound = synthetic_tables();
  const auto reproduce = [&](const Tables& tables, std::vector<std::string> words) {
    words.insert(words.begin(), {"qkspec", "reproduce", "--evidence", "own", "--own-tables",
                                 save(tables), "--out", scratch / "out"});
    return run(words);
  };
  std::vector<std::string> claims;
  for (const bench::Claim& claim : bench::select_claims({})) {
    if (!claim.question) claims.push_back("--claim=" + claim.id);
  }
  std::vector<std::string> writing = claims;
  writing.insert(writing.end(), {"--write-expected", scratch / "data/expected.csv"});
  REQUIRE(reproduce(sound, writing).status == 0);
  const Table expected = read_csv(scratch / "data/expected.csv");
  REQUIRE(expected.rows() == claims.size());
  CHECK(reproduce(sound, claims).status == 0);
  for (size_t row = 0; row < expected.rows(); ++row) {
    CAPTURE(expected.text("claim", row));
    CHECK((expected.text("outcome", row) == "reproduced" ||
           expected.text("outcome", row) == "numbers-differ"));
    CHECK(doctors().contains(expected.text("claim", row)));
  }
  for (const auto& [claim, doctor] : doctors()) {
    Tables tables = sound;
    doctor(tables);
    const Outcome result = reproduce(tables, {"--claim", claim});
    CHECK(result.status == 1);
    CHECK_HAS(result.err, claim + " on own evidence is contradicted");
    CHECK_HAS(read_file(scratch / "out/junit.xml"), "failures=\"1\"");
  }
}

TEST_CASE_METHOD(Workbench, "doctored printed figures turn each headline verdict") {
  const std::string paper = read_file(scratch / "data/printed.csv");
  for (const auto& [claim, figure, altered] :
       {std::tuple{"clustering", "gpt2 score,0.21", "gpt2 score,0.95"},
        {"co-emergence", "512,0.03..0.04", "512,0.03..0.94"},
        {"formation-delay", "P2 p,0.0079", "P2 p,0.9990"},
        {"symmetry-slowdown", "ape sym mean,1740", "ape sym mean,300"}}) {
    CAPTURE(claim);
    const auto on = [&, id = claim](const std::string& text) {
      write_file(scratch / "data/printed.csv", text);
      return outcome(test::judge({{"claim", {id}}, {"evidence", {"printed"}}})[0]);
    };
    const bool delay = std::string(claim) == "formation-delay";
    CHECK(on(paper) == (delay ? "numbers-differ" : "consistent"));
    CHECK(on(std::string(paper).replace(paper.find(figure), std::string(figure).size(), altered)) ==
          "contradicted");
  }
}

TEST_CASE_METHOD(Workbench, "too little power is inconclusive, not contradiction") {
  Tables tables = synthetic_tables();
  SECTION("siblings add nothing to clustering") {
    for (const char* name : {"rope-1", "rope-2"})
      tables[name].set("family", std::vector<std::string>(32, "gpt_neox"));
    const Verdict verdict = judge("clustering", tables);
    CHECK(outcome(verdict) == "inconclusive");
    CHECK_NEAR(check_named(verdict, "p").observed, 1.0 / 5, 1e-12);
    CHECK_HAS(verdict.reason, "not measured: opt-1.3b");
  }
  SECTION("overlapping seeds") {
    set_arm(tables, "rope imag", {800, 900, 900, 1000, 1300});
    CHECK(outcome(judge("formation-delay", tables)) == "inconclusive");
  }
  SECTION("a larger ratio whose interval overlaps") {
    set_arm(tables, "rope sym", {2000, 2400, 2800, 3200, 3600});
    CHECK(outcome(judge("symmetry-slowdown", tables)) == "inconclusive");
  }
  SECTION("one seed") {
    set_arm(tables, "ape free", {600});
    CHECK(outcome(judge("symmetry-slowdown", tables)) == "inconclusive");
  }
}

TEST_CASE_METHOD(Workbench, "runs that never form tie last, and make means lower bounds") {
  Tables tables = synthetic_tables();
  set_arm(tables, "ape sym", {1700, 1700, 9999, 9999, 9999});
  const Verdict delay = judge("formation-delay", tables);
  CHECK(check_named(delay, "ape sym later than ape free with q < 0.05").passed == true);
  CHECK(!check_named(delay, "ape sym mean").passed);
  CHECK_HAS(delay.reason, "9 of 75 runs never formed");
  const std::string above_one = "ape sym over ape free above 1 at 95%";
  CHECK(check_named(judge("symmetry-slowdown", tables), above_one).passed == true);
  set_arm(tables, "ape free", {9999, 9999, 9999, 9999, 9999});
  set_arm(tables, "ape sym", {1700, 1700, 1700, 1700, 1800});
  CHECK(check_named(judge("symmetry-slowdown", tables), above_one).passed == false);
  set_arm(tables, "ape sym", {1700, 1700, 1700, 1700, 9999});
  CHECK(!check_named(judge("symmetry-slowdown", tables), above_one).passed);
  tables["ape sym 4"] = synthetic_run("ape sym", 4, 9999, 200);
  CHECK_HAS(judge("formation-delay", tables).reason,
            "left out: ape sym seed 4, which was stopped at step 200");
}

TEST_CASE_METHOD(Workbench, "own means agree with the paper's within the spread of seeds") {
  Tables tables = synthetic_tables();
  const Verdict close = judge("formation-delay", tables);
  CHECK(outcome(close) == "reproduced");
  CHECK(check_named(close, "P1 q").kind == bench::CheckKind::Reported);
  // Both deviations count as 29, so the margin is 3.36·√(29²/15 + 29²/5) = 50.
  set_arm(tables, "ape free", {700, 700, 700, 700, 700});
  CHECK(outcome(judge("formation-delay", tables)) == "numbers-differ");
  set_arm(tables, "ape sym", {3000, 3000, 3000, 3000, 3100});
  CHECK(check_named(judge("symmetry-slowdown", tables), "ratio").passed == false);

  CHECK(check_named(judge("phase-channel", tables), "dir_frac").passed == true);
  for (size_t seed = 4; seed < 15; ++seed)
    tables[fmt::format("rope sym {}", seed)] = synthetic_run("rope sym", seed, 1500, 2000);
  CHECK(check_named(judge("phase-channel", tables), "dir_frac").kind == bench::CheckKind::Reported);
}

TEST_CASE_METHOD(
    Workbench,
    "a live run replaces only its twin's formation step, and never fails the exit status") {
  write_file(scratch / "data/expected.csv",
             "claim,evidence,outcome\nformation-delay,own,contradicted\n");
  const Tables live{{"a", synthetic_run("ape sym", 0, 2200, 2200)}};
  CHECK(judge("formation-delay", synthetic_tables()).unexpected());
  const Verdict delay = judge("formation-delay", synthetic_tables(), live);
  CHECK_NEAR(check_named(delay, "ape sym mean").observed, 1720 + 500.0 / 15, 1e-9);
  CHECK_HAS(delay.reason, "1 of 75 runs were trained live");
  CHECK((delay.live() && !delay.unexpected()));
  const Verdict rerouting = judge("rerouting", synthetic_tables(), live);
  CHECK(outcome(rerouting) == "reproduced");
  CHECK(!rerouting.live());
}

TEST_CASE_METHOD(Workbench, "bad own tables are errors that name the file, and names stay text") {
  Tables tables = synthetic_tables();
  SECTION("a missing head") {
    tables["gpt2"] = tables["gpt2"].select(std::vector<size_t>{0, 1, 2, 12, 13});
    CHECK_FAILS(judge("clustering", tables),
                "gpt2.csv: some heads of openai-community/gpt2 are missing");
  }
  SECTION("a missing value") {
    edit(tables["gpt2"], "prev", [](double x, size_t row) { return row == 7 ? kMissing : x; });
    CHECK_FAILS(judge("clustering", tables),
                "gpt2.csv: column 'prev' is missing or not finite in data row 8");
  }
  SECTION("twins in one folder") {
    tables["copy"] = synthetic_run("ape free", 0, 900);
    CHECK_FAILS(judge("rerouting", tables), "both hold ape free seed 0");
  }
  SECTION("an altered record") {
    write_file(scratch / "data/record/run.csv", to_csv(tables["ape free 0"]));
    CHECK_FAILS(judge("rerouting", tables), "run.csv: is cut off or altered");
  }
  SECTION("markup") {
    tables["rope-1"].set("model", std::vector<std::string>(32, "<b>&\"x|"));
    bench::write_results(scratch / "out", {{judge("clustering", tables)}});
    CHECK_HAS(read_file(scratch / "out/verdicts.md"), "| &#60;b&#62;&#38;\"x&#124; score |");
  }
}

// The one claim that rests on a solver's output in bulk.
TEST_CASE_METHOD(Workbench, "the verdict is the same under every solver") {
  TinyGpt2 tiny(128, 4, 3, 10);
  for (size_t layer = 0; layer < 3; ++layer) {  // keys like their queries, far from the null
    std::vector<float>& fused = tiny.arrays[fmt::format("h.{}.attn.c_attn.weight", layer)].values;
    for (size_t i = 0; i < fused.size(); ++i)
      fused[i] += i / 128 % 3 == 1 ? 0.1F * fused[i - 128] : 0;
  }
  tiny.save(scratch / "tiny");
  std::vector<Verdict> verdicts;
  for (const std::string_view solver : eig::kSolvers.spellings) {
    Tables tables;
    for (const bool untrained : {false, true}) {
      Table& heads = tables[untrained ? "untrained" : "trained"] =
          scan::run_scan({.models = {scratch / "tiny"},
                          .weights_only = true,
                          .untrained = untrained,
                          .null_draws = 40,
                          .solver = eig::kSolvers.parse(solver)},
                         std::nullopt)
              .heads;
      std::vector<size_t> rows(144);  // its 12 heads stand for each of GPT-2's layers
      for (size_t row = 0; row < rows.size(); ++row) rows[row] = row % 12;
      heads = heads.select(rows);
      heads.set("model", std::vector<std::string>(144, "openai-community/gpt2"));
      for (const char* column : {"layer", "head"})
        heads.set(column, synthetic_tables()["gpt2"].numbers(column));
    }
    const Verdict& verdict = verdicts.emplace_back(judge("ginibre-null", tables));
    CHECK(verdict.outcome == verdicts[0].outcome);
    REQUIRE(verdict.checks.size() == 7);
    for (size_t i = 0; i < verdict.checks.size(); ++i)
      CHECK_NEAR(verdict.checks[i].observed, verdicts[0].checks[i].observed, 1e-9);
  }
}

}  // namespace
}  // namespace qkspec::test
