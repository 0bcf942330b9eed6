// Each table that a user gives is used, named as unused, or refused.
#include <fmt/ranges.h>

#include "bench/claims/all.hpp"
#include "bench/harness/judge.hpp"
#include "qk/table/csv.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

void relabel(Table& table, const std::string& column, const std::string& label) {
  table.set(column, std::vector(table.rows(), label));
}

Table recorded_run(const std::string& name) {
  return read_csv(source_path("data/record/runs/" + name + ".csv"));
}

// What the terminal says of the later folder's tables.
std::string notes_on(const std::string& claim, const std::vector<std::string>& folders) {
  bench::Judge judge({.evidence = {bench::EvidenceKind::Own}, .own_tables = folders});
  judge.judge(bench::select_claims({claim}));
  return fmt::format("{}", fmt::join(judge.notes(), "\n"));
}

TEST_CASE_METHOD(Workbench, "labels match in any case, and unknown ones are refused") {
  Tables tables = synthetic_tables();
  relabel(tables["ape sym 4"], "positions", "APE");
  relabel(tables["ape sym 4"], "arm", "Sym");
  CHECK(check_named(judge("formation-delay", tables), "ape sym mean").observed == 1720);
  relabel(tables["ape sym 4"], "arm", "symmetric");
  CHECK_FAILS(judge("formation-delay", tables),
              "ape sym 4.csv: column 'arm' in data row 1: unknown penalty 'symmetric'");
}

TEST_CASE_METHOD(Workbench, "a table that no verdict used is named, with the reason") {
  Tables tables = synthetic_tables();
  relabel(tables["effects-pythia"], "revision", "v2");
  fill(tables["ape-1"], "D_head", kMissing);
  tables["slow"] = synthetic_run("ape sym rate=0.0005", 0, 3000);
  const Path folder = save(tables);
  const std::string notes = notes_on("new-models", {folder});
  CHECK_HAS(
      notes,
      "effects-pythia.csv: no verdict used dInd_rope of EleutherAI/pythia-410m at v2, since there is no scan");
  CHECK_HAS(notes, "ape-1.csv, which has no D_head");
  CHECK(notes.find("the scan of ape-2") == std::string::npos);
  CHECK_HAS(notes_on("rerouting", {folder}),
            "slow.csv: no verdict used ape sym rate-0.0005 seed 0");
  write_file(folder / "more.xlsx", "PK");
  CHECK_HAS(
      run({"qkspec", "reproduce", "--claim=rerouting", "--preview", "--own-tables", folder}).err,
      "more.xlsx: is not used");
  write_file(folder / "saved.txt", "Trained on Monday.\n");
  CHECK_HAS(notes_on("rerouting", {folder}), "slow.csv");
  write_file(folder / "saved.txt", "\xFF\xFEp");
  CHECK_FAILS(notes_on("rerouting", {folder}), "saved.txt: line 1 is not UTF-8");
  write_file(folder / "saved.txt", "positions\tarm\tseed\tstep\nape\tsym\t0\t0\nape\tsy");
  CHECK_FAILS(notes_on("rerouting", {folder}), "saved.txt: line 3");
}

TEST_CASE_METHOD(Workbench, "the terminal says what a table replaced, and what was left out") {
  const Path cut = save({{"short", synthetic_run("ape sym", 0, 9999, 100)}});
  Tables tables = synthetic_tables();
  CHECK_HAS(notes_on("symmetry-slowdown",
                     {save(tables), save({{"later", synthetic_run("ape sym", 0, 1900)}})}),
            "later.csv replaces ape sym seed 0 in ");
  CHECK_HAS(notes_on("symmetry-slowdown", {save(tables), cut}),
            "short.csv, since it stops at step 100, and ");
  tables.erase("ape sym 0");
  CHECK_HAS(notes_on("symmetry-slowdown", {save(tables), cut}),
            "Left out: ape sym seed 0, which was stopped at step 100, too early to rank.");
}

TEST_CASE_METHOD(Workbench, "damage and copies are refused") {
  Tables tables = synthetic_tables();
  Table& sym = tables["ape sym 0"];
  SECTION("blank losses") {
    edit(sym, "ce_pred",
         [](double loss, std::size_t row) { return row >= 1 && row <= 16 ? kMissing : loss; });
    CHECK_FAILS(judge("symmetry-slowdown", tables), "ape sym seed 0 has no ce_pred at step 100");
  }
  SECTION("missing rows") {
    sym = sym.select(std::vector<std::size_t>{0, 17, 18, 19, 20});
    CHECK_FAILS(judge("symmetry-slowdown", tables), "has no evaluation between steps 0 and 1700");
  }
  SECTION("rivals that are not numbers") {
    edit(tables["composition"], "k_composition",
         [](double score, std::size_t row) { return row % 3 == 0 ? score : kMissing; });
    CHECK_FAILS(judge("k-composition", tables), "column 'k_composition' is missing");
  }
  SECTION("one run under two seeds") {
    tables["ape sym 1"] = sym = recorded_run("ape_sym_seed1");
    fill(sym, "seed", 0);
    CHECK_FAILS(judge("formation-delay", tables), "a copy is not a new seed");
  }
}

TEST_CASE_METHOD(Workbench, "what cannot be judged is named and left out, and fails nothing") {
  Tables tables = synthetic_tables();
  tables["ape sym 0"] = synthetic_run("ape sym", 0, 1700, 1700);
  const bench::Verdict rerouting = judge("rerouting", tables);
  CHECK(outcome(rerouting) == "inconclusive");
  CHECK_HAS(rerouting.reason, "left out: ape sym seed 0, which was stopped at step 1700");
  tables.erase("rope-1");
  tables.erase("rope-2");
  negate(tables["ape-1"], "D_head");
  CHECK(outcome(judge("new-models", tables)) == "unsupported");
  edit(tables["ape-1"], "prev", [](double prev, std::size_t) { return prev / 10; });
  const bench::Verdict models = judge("new-models", tables);
  CHECK(outcome(models) == "supported");
  CHECK_HAS(models.reason, "left out: ape-1, which has no previous-token head");
}

}  // namespace
}  // namespace qkspec::test
