// Our own questions, and the claims' use of screened sweeps.
#include "bench/report/report.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/parquet.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

using std::size_t;

std::string outcome(const bench::Verdict& verdict) { return bench::kOutcomes.of(verdict.outcome); }

TEST_CASE_METHOD(Workbench, "new-models holds each model to each rule") {
  Tables tables = synthetic_tables();
  tables.erase("rope-2");
  tables["rope-1"] = tables["pythia-410m"];
  tables["effects-new"] = tables["effects-pythia"];
  for (const char* name : {"rope-1", "effects-new"})
    tables[name].set("model", std::vector<std::string>(96, "new"));
  const bench::Verdict sound = judge("new-models", tables);
  CHECK(outcome(sound) == "supported");
  CHECK_HAS(bench::terminal_table({judge("rerouting", tables), sound}),
            "1 reproduced\n\nour question");

  const auto with = [&](const std::string& name, const std::function<void(Table&)>& doctor) {
    Tables doctored = tables;
    doctor(doctored[name]);
    const bench::Verdict verdict = judge("new-models", doctored);
    return outcome(verdict) + ": " + verdict.reason;
  };
  const auto negated = [&](const char* name, const char* column) {
    const std::string result = with(name, [=](Table& table) { negate(table, column); });
    CHECK(result.starts_with("unsupported"));
    return result;
  };
  CHECK_HAS(negated("ape-1", "D_head"), "ape-1 on its side");
  CHECK_HAS(negated("rope-1", "rope_imag_frac"), "new rope_imag_frac rising");
  CHECK_HAS(negated("effects-new", "dInd_rope"), "new largest effect");
  CHECK_HAS(
      with("effects-new",
           [](Table& table) {
             table = table.select(std::vector<size_t>{0, 1});
           }),
      "inconclusive: Too little evidence to decide on new phase-ablation, with no whole sweep");
}

TEST_CASE_METHOD(Workbench, "sums over a sweep take every head on the same sequences") {
  Tables tables = synthetic_tables();
  Table& effects = tables["effects-gpt2"];
  effects.set("dCE_anti_screen", std::vector(144, 0.3));
  effects.set("dCE_sym_screen", std::vector(144, 0.1));
  CHECK_NEAR(check_named(judge("symmetric-load", tables), "load ratio").observed, 3, 1e-12);
}

TEST_CASE_METHOD(Workbench, "tables-from-weights turns on one cell") {
  const auto folder = author_tables("tables-from-weights");
  if (!folder) return;
  const ScopedVariable named("QKSPEC_AUTHOR_TABLES", folder->string());
  const Table author = parse_parquet(read_file(*folder / "gpt2_head_full.parquet"), "author");
  Tables tables{{"gpt2", read_csv(source_path("data/record/heads/gpt2.csv"))}};
  Table& effects = tables["effects"];
  for (const char* name : {"model", "revision", "layer", "head"})
    effects.add(tables["gpt2"].column(name));
  effects.set("sequences", std::vector(144, 300.0));
  effects.set("baseline", std::vector(144, 0.2));
  effects.set("dICL_sym", author.numbers("dICL_sym"));
  CHECK(outcome(judge("tables-from-weights", tables)) == "supported");

  const auto nudge = [](double x, size_t row) { return row == 77 ? x + 0.002 : x; };
  edit(effects, "dICL_sym", nudge);
  CHECK(outcome(judge("tables-from-weights", tables)) == "unsupported");
  edit(effects, "sequences", [](double x, size_t row) { return row == 77 ? 16 : x; });
  CHECK(outcome(judge("tables-from-weights", tables)) == "supported");
  edit(tables["gpt2"], "dup", nudge);
  CHECK_HAS(judge("tables-from-weights", tables).reason, "The rule fails: it asks for gpt2 dup");
}

}  // namespace
}  // namespace qkspec::test
