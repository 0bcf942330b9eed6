// A verdict rests on exactly the evidence that its claim declares, and says when some is missing.
#include "bench/claims/all.hpp"
#include "bench/evidence/select.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"
#include "stats/random.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

namespace fs = std::filesystem;
using bench::EvidenceKind;
using std::size_t;

TEST_CASE_METHOD(Workbench, "seeds outside a rule's own change nothing, and are named as unused") {
  Tables tables = synthetic_tables();
  const bench::Verdict before = judge("symmetry-slowdown", tables);
  for (size_t seed = 15; seed < 21; ++seed)
    tables[fmt::format("slow {}", seed)] = synthetic_run("ape sym", seed, 5000);
  const bench::Verdict after = judge("symmetry-slowdown", tables);
  CHECK(after.finding == before.finding);
  CHECK(after.inputs == before.inputs);
  CHECK_HAS(run({"qkspec", "reproduce", "--claim=symmetry-slowdown", "--evidence=own", "--preview",
                 "--own-tables", save(tables)})
                .out,
            "no verdict used");
}

TEST_CASE_METHOD(Workbench, "no part of the seeds passes, and only a rule about every run fails") {
  const Tables whole = synthetic_tables();
  for (size_t trial = 0; trial < 4; ++trial) {
    stats::Random random(1, trial);
    Tables tables = whole;
    const size_t seed = random.below(15);
    tables.erase(fmt::format("rope sym {}", seed));
    for (const char* claim :
         {"formation-delay", "symmetry-slowdown", "rerouting", "phase-channel"}) {
      const bench::Verdict verdict = judge(claim, tables);
      CHECK(outcome(verdict) == "inconclusive");
      CHECK_HAS(verdict.reason, fmt::format("missing: rope sym seed {}", seed));
      CHECK(verdict.finding.starts_with("no answer yet"));
    }
  }
  Tables tables = whole;
  set_arm(tables, "ape sym", {300, 300, 300, 400});
  CHECK(outcome(judge("symmetry-slowdown", tables)) == "inconclusive");
  fill(tables["ape sym 1"], "penalty", 0.02);
  CHECK(outcome(judge("rerouting", tables)) == "contradicted");
  CHECK(outcome(judge("rerouting", {{"one", tables["ape sym 1"]}})) == "contradicted");
  CHECK(outcome(judge("rerouting", {{"one", whole.at("ape sym 1")}})) == "inconclusive");
}

TEST_CASE_METHOD(Workbench, "a run that was only stopped early decides nothing") {
  Tables tables = synthetic_tables();
  Table& run = tables["ape sym 5"];
  run = synthetic_run("ape sym", 5, 1700, 2200);
  edit(run, "ce_pred", [](double loss, size_t) { return std::max(loss, 0.51); });
  const bench::Verdict verdict = judge("rerouting", tables);
  CHECK(outcome(verdict) == "inconclusive");
  CHECK_HAS(verdict.reason, "stopped at step 2200, before it had solved the task");
}

TEST_CASE_METHOD(Workbench, "a definition that some runs cannot be read by is undecided") {
  Tables tables = synthetic_tables();
  const size_t all = judge("symmetry-slowdown", tables).sensitivity.at(0).choices.size();
  tables["ape sym 3"] = without(tables["ape sym 3"], "ind_best");
  const bench::Sensitivity definitions = judge("symmetry-slowdown", tables).sensitivity.at(0);
  CHECK(definitions.choices.size() == all);
  CHECK(definitions.count(bench::kUndecided) == 1);
}

TEST_CASE_METHOD(Workbench, "a tiny or a partial scan is named, and stops no claim") {
  Tables tables = synthetic_tables();
  tables["rope-1"] = tables["rope-1"].select(std::vector<size_t>{0, 1});
  fill(tables["rope-2"], "freq_centroid", kMissing);
  for (const char* claim : {"head-triage", "new-models", "size-fingerprint"}) {
    const bench::Verdict verdict = judge(claim, tables);
    CHECK_HAS(verdict.reason, "rope-1, which has fewer than 8 heads");
    CHECK_HAS(verdict.reason, "microsoft/phi-1_5");  // ours, and not among these tables
  }
  CHECK(outcome(judge("new-models", tables)) == "inconclusive");
}

// A record of invented tables, with the outcomes that it gives as the expected ones.
struct SmallRecord : Workbench {
  SmallRecord() {
    for (const auto& [name, path] : {std::pair{"gpt2", "heads/gpt2.csv"},
                                     {"pythia-410m", "heads/pythia-410m.csv"},
                                     {"ape-1", "heads/distilgpt2.csv"}})
      save_table(record / path, tables[name], {});
    for (size_t seed = 0; seed < 15; ++seed)
      save_table(record / fmt::format("runs/rope_sym_seed{}.csv", seed),
                 tables[fmt::format("rope sym {}", seed)], {});
    REQUIRE(reproduce({"--write-expected", scratch / "data/expected.csv"}).status == 0);
  }
  Outcome reproduce(std::vector<std::string> words) {
    words.insert(words.begin(), {"qkspec", "reproduce", "--evidence=own", "--claim=clustering",
                                 "--claim=phase-channel", "--out", scratch / "out"});
    return run(words);
  }

  Tables tables = synthetic_tables();
  Path record = scratch / "data/record";
};

TEST_CASE_METHOD(SmallRecord, "a record that has lost a table gives status 3, and names the file") {
  CHECK(reproduce({"--strict"}).status == 0);
  const std::string lost = GENERATE("heads/distilgpt2.csv", "runs/rope_sym_seed7.csv");
  fs::remove(record / lost);
  fs::remove(record / (lost + ".json"));
  const Outcome result = reproduce({"--strict"});
  CHECK(result.status == 3);
  CHECK_HAS(result.err, "the record lacks " + lost);
  CHECK_HAS(read_file(scratch / "out/junit.xml"), "The record lacks " + lost);
}

TEST_CASE_METHOD(SmallRecord, "a changed outcome names the tables that changed, and no others") {
  negate(tables["pythia-410m"], "D_head");
  save_table(record / "heads/pythia-410m.csv", tables["pythia-410m"], {});
  const Outcome result = reproduce({});
  CHECK(result.status == 1);
  CHECK_HAS(result.err, "these tables have changed: heads/pythia-410m.csv\n");
  CHECK_HAS(read_file(scratch / "out/junit.xml"), "expected outcome: heads/pythia-410m.csv.");
}

TEST_CASE_METHOD(SmallRecord, "--strict fails if any table that was given is left out") {
  Tables given{{"same", tables["rope sym 0"]}};
  CHECK(reproduce({"--strict", "--own-tables", save(given)}).status == 0);
  given["short"] = synthetic_run("rope sym", 1, 9999, 300);
  const Outcome result = reproduce({"--strict", "--own-tables", save(given)});
  CHECK(result.status == 3);
  CHECK_HAS(result.err, "short.csv");
  given.erase("short");
  given["bare"] = without(tables["gpt2"], "prev");
  CHECK(reproduce({"--strict", "--own-tables", save(given)}).status == 3);
}

TEST_CASE_METHOD(SmallRecord, "a claim reads no table that it does not need") {
  const Path scan = record / "heads/gpt2.csv";
  std::string text = read_file(scan);
  write_file(scan, text.replace(text.size() / 2, 1, "x"));
  const auto on = [](const char* claim) {
    return test::judge({{"claim", {claim}}, {"evidence", {"own"}}});
  };
  CHECK(on("phase-channel").at(0).inputs.size() == 16);  // its runs, and the printed figures
  CHECK_FAILS(on("clustering"), "gpt2.csv: is cut off or altered");
}

TEST_CASE("the record's keys are the same whether its tables are read whole or not") {
  const std::vector<bench::Entry> listed = bench::list_tables({});
  const auto whole = bench::read_table_folder(bench::record_folder(), bench::Origin::Record);
  REQUIRE(listed.size() == whole.size());
  for (size_t i = 0; i < whole.size(); ++i)
    CHECK((listed[i].kind == whole[i].kind && listed[i].key == whole[i].key));
}

TEST_CASE_METHOD(Workbench, "a selection does not depend on the selections before it") {
  Tables tables = synthetic_tables();
  tables["ape sym 3"] = synthetic_run("ape sym", 3, 1700).select(std::vector<size_t>{30});
  const bench::Catalogue catalogue{bench::list_tables({.given = {save(tables)}})};
  const auto select = [&](const char* claim) {
    return bench::select(catalogue, bench::needs_of({claim}), EvidenceKind::Own);
  };
  const bench::Selection first = select("clustering");
  CHECK(select("rerouting").rejected.size() == 1);
  const bench::Selection again = select("clustering");
  CHECK((again.used == first.used && again.rejected.empty()));
}

TEST_CASE("the author's tables that a verdict reads beside ours are among its inputs",
          "[.author]") {
  const bench::Verdict verdict =
      judge(
          {{"claim", {"clustering"}}, {"evidence", {"own"}}, {"author-tables", {author_tables()}}})
          .at(0);
  CHECK(std::ranges::count(verdict.inputs, bench::Origin::Author, &bench::InputFile::origin) == 4);
  CHECK(verdict.origin() == bench::Origin::Record);
}

}  // namespace
}  // namespace qkspec::test
