// Our own questions, sensitivity, and the claims' use of screened sweeps.
#include <cmath>

#include "bench/report/summary.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/parquet.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

using std::size_t;

TEST_CASE_METHOD(Workbench, "new-models holds each model to each rule") {
  Tables tables = synthetic_tables();
  tables.erase("rope-2");
  tables["rope-1"] = lookalike(tables["pythia-410m"], "new");
  tables["effects-new"] = tables["effects-pythia"];
  tables["effects-new"].set("model", std::vector<std::string>(384, "new"));
  const bench::Verdict sound = judge("new-models", tables);
  CHECK(outcome(sound) == "supported");
  CHECK_HAS(to_terminal(bench::outcomes({judge("rerouting", tables), sound})),
            "On our own measurements: 1 reproduced.\n");
  // The cells of its table that have this standing, as "model rule; ".
  const auto cells = [](const bench::Verdict& verdict, const std::string& standing) {
    const bench::Chart& table = verdict.charts.at(0);
    std::string text;
    for (const bench::Trace& trace : table.traces) {
      for (size_t i = 0; trace.name == standing && i < trace.x.size(); ++i)
        text += fmt::format("{} {}; ", table.y.categories.at(static_cast<size_t>(trace.y[i])),
                            table.x.categories.at(static_cast<size_t>(trace.x[i])));
    }
    return text;
  };
  CHECK_HAS(cells(sound, "holds"), "new ablation; new validity; new attenuation; ");
  CHECK(cells(sound, "fails").empty());

  const auto with = [&](const std::string& name, const std::function<void(Table&)>& doctor) {
    Tables doctored = tables;
    doctor(doctored[name]);
    const bench::Verdict verdict = judge("new-models", doctored);
    return fmt::format("{}: {} Fails: {}Undecided: {}", outcome(verdict), verdict.reason,
                       cells(verdict, "fails"), cells(verdict, "undecided"));
  };
  const auto negated = [&](const char* name, const char* column) {
    std::string result = with(name, [=](Table& table) { negate(table, column); });
    CHECK(result.starts_with("unsupported"));
    return result;
  };
  CHECK_HAS(negated("ape-1", "D_head"), "ape-1 on its side");
  CHECK_HAS(negated("rope-1", "rope_imag_frac"), "new rope_imag_frac rising");
  const std::string misplaced = negated("effects-new", "dInd_rope");
  CHECK_HAS(misplaced, "new largest effect");
  CHECK_HAS(misplaced, "Fails: new ablation; Undecided");
  const std::string partial = with("effects-new", [](Table& table) {
    table = table.select(std::vector<size_t>{0, 1});
  });
  CHECK_HAS(
      partial,
      "inconclusive: Too little evidence to decide on new phase-ablation, with no whole sweep");
  CHECK_HAS(partial, "Undecided: new ablation; ");
}

TEST_CASE_METHOD(Workbench, "sums over a sweep take every head on the same sequences") {
  Tables tables = synthetic_tables();
  Table& effects = tables["effects-gpt2"];
  effects.set("dCE_anti_screen", std::vector(144, 0.3));
  effects.set("dCE_sym_screen", std::vector(144, 0.1));
  CHECK_NEAR(check_named(judge("symmetric-load", tables), "load ratio").observed, 3, 1e-12);
}

TEST_CASE_METHOD(Workbench, "tables-from-weights turns on one cell", "[.author]") {
  const Path folder = author_tables();
  const ScopedVariable named("QKSPEC_AUTHOR_TABLES", folder.string());
  const Table author = parse_parquet(read_file(folder / "gpt2_head_full.parquet"), "author");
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
  const bench::Verdict failed = judge("tables-from-weights", tables);
  CHECK_HAS(failed.reason, "The rule fails: it asks for gpt2 dup");
  CHECK_HAS(failed.finding, "differ from the author's tables by up to 0.0020");
  tables["gpt2"].set("probes", std::vector(144, 4.0));  // a quick scan cannot refute the author
  CHECK(outcome(judge("tables-from-weights", tables)) == "inconclusive");
}

TEST_CASE("sensitivity on the author's tables finds where each conclusion gives way", "[.author]") {
  const Path folder = author_tables();
  std::map<std::string, bench::Choice> choices;
  for (const bench::Verdict& verdict :
       judge({{"evidence", {"author"}},
              {"author-tables", {folder}},
              {"claim", {"clustering", "co-emergence", "formation-delay", "symmetry-slowdown"}}})) {
    for (const bench::Sensitivity& s : verdict.sensitivity) {
      for (const bench::Choice& choice : s.choices)
        choices[verdict.claim + ": " + choice.label] = choice;
    }
  }
  for (const char* label : {"k = 30", "dir_frac", "without gpt2", "without gpt_neox"})
    CHECK(choices.at(std::string("clustering: ") + label).holds == true);
  CHECK(choices.at("co-emergence: rope_imag_frac").holds == true);
  CHECK(choices.at("co-emergence: D_head").holds == false);
  CHECK(choices.at("clustering: k = 50").holds == false);
  CHECK_NEAR(choices.at("symmetry-slowdown: ce_pred < 0.5").value, 2.66, 0.005);
  CHECK_NEAR(choices.at("symmetry-slowdown: ind_best > 0.5").value, 2.97, 0.005);
  CHECK_NEAR(choices.at("symmetry-slowdown: prev_best > 0.5").value, 1.81, 0.005);
  CHECK(choices.at("formation-delay: prev_best > 0.5").holds != true);
}

TEST_CASE_METHOD(Workbench, "causal-mask turns on the encoders, which no other rule reads") {
  const Tables decoders = synthetic_tables();
  Tables tables = decoders;
  for (const char* family : {"bert", "roberta", "distilbert"}) {
    Table& encoder = tables[family] = lookalike(tables["rope-1"], family);
    fill(encoder, "rope_imag_frac", kMissing);
    for (const auto& [column, text] :
         {std::pair{"family", family}, {"positions", "ape"}, {"stack", "encoder"}})
      encoder.set(column, std::vector<std::string>(encoder.rows(), text));
    encoder.set("causal", std::vector<double>(encoder.rows(), 0));
  }
  const bench::Verdict sound = judge("causal-mask", tables);
  CHECK(outcome(sound) == "supported");
  CHECK_NEAR(check_named(sound, "p").observed, 1.0 / 35, 1e-12);  // of 7 families, these 3 on top
  for (const char* claim : {"clustering", "new-models"}) {
    const bench::Verdict beside = judge(claim, tables);
    CHECK(beside.reason + beside.finding ==
          judge(claim, decoders).reason + judge(claim, decoders).finding);
  }
  CHECK(outcome(judge("causal-mask", decoders)) == "not-run");
  Tables doctored = tables;
  negate(doctored["bert"], "D_head");
  CHECK(outcome(judge("causal-mask", doctored)) == "unsupported");
  tables.erase("bert");  // which leaves too few families
  CHECK(outcome(judge("causal-mask", tables)) == "inconclusive");
}

}  // namespace
}  // namespace qkspec::test
