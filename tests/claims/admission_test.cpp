// Partial, coarse, misnamed and copied tables, made from the record's, buy no pass.
#include <fmt/ranges.h>

#include <cmath>

#include "bench/claims/all.hpp"
#include "bench/harness/judge.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"
#include "stats/random.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/parquet_writer.hpp"

namespace qkspec::test {
namespace {

using bench::Labels;
using std::size_t;

// Of a run, only the columns that say what it is and when it formed, which are quick to read.
const Table& from_record(std::string_view stem) {
  static Tables tables;
  const std::string name(stem);
  if (tables.contains(name)) return tables[name];
  const Table whole = read_csv(source_path("data/record/" + name + ".csv"));
  if (!whole.has("ce_pred")) return tables[name] = whole;
  for (const char* column : {"positions", "arm", "seed", "step", "ce_pred"})
    tables[name].add(whole.column(column));
  return tables[name];
}

Labels runs_of(const Labels& arms, int seeds = 5) {
  Labels names;
  for (const std::string& arm : arms) {
    for (int seed = 0; seed < seeds; ++seed)
      names.push_back(fmt::format("runs/{}_seed{}", arm, seed));
  }
  return names;
}

Labels all_runs() {
  Labels names = runs_of({"ape_free", "ape_sym", "rope_free", "rope_sym", "rope_imag"}, 15);
  std::ranges::copy(runs_of({"ape_placebo", "ape_tied", "rope_placebo", "rope_tied"}),
                    std::back_inserter(names));
  return names;
}

Labels few_scans() {
  return {"heads/gpt2", "heads/pythia-160m", "heads/gpt-neo-125m", "heads/SmolLM2-135M-Instruct"};
}

Table rows_where(const Table& table, const std::string& column,
                 const std::function<bool(double)>& keep) {
  std::vector<size_t> rows;
  for (size_t row = 0; row < table.rows(); ++row) {
    if (keep(table.numbers(column)[row])) rows.push_back(row);
  }
  return table.select(rows);
}

Table labelled(Table table, const std::string& column, const std::string& label) {
  table.set(column, std::vector(table.rows(), label));
  return table;
}

Table rounded(Table table, double decimals) {
  const double scale = std::pow(10.0, decimals);
  for (const Column& column : std::vector(table.columns())) {
    if (column.not_numeric.empty() && column.name != "rate")
      edit(table, column.name, [=](double x, size_t) { return std::round(x * scale) / scale; });
  }
  return table;
}

// Judges a claim with some tables given beside a part of the record.
struct BesideRecord : Workbench {
  [[nodiscard]] Path path_of(const std::string& name) const {
    return scratch / ("data/record/" + name + ".csv");
  }
  void record(const std::string& name) const { save_table(path_of(name), from_record(name), {}); }
  void withdraw(const std::string& name) const {
    for (const char* suffix : {"", ".json"})
      std::filesystem::remove(with_suffix(path_of(name), suffix));
  }
  void stock(const Labels& names) const {
    std::filesystem::remove_all(scratch / "data/record");
    for (const std::string& name : names) record(name);
  }
  bench::Verdict judge(const std::string& claim, const Tables& tables) {
    return judge_folder(claim, save(tables));
  }
  bench::Verdict judge_folder(const std::string& claim, const Path& folder) {
    bench::Judge judge({.evidence = {bench::EvidenceKind::Own}, .own_tables = {folder}});
    bench::Verdict verdict =
        judge.decide(bench::select_claims({claim})[0], bench::EvidenceKind::Own);
    notes = fmt::format("{}", fmt::join(judge.notes(), "\n"));
    return verdict;
  }

  std::string notes;
};

TEST_CASE_METHOD(BesideRecord, "a user's Parquet table does not pass for the record's") {
  write_file(scratch / "mine/gpt2.parquet", to_parquet(from_record("heads/gpt2")));
  CHECK(judge_folder("head-taxonomy", scratch / "mine").origin() == bench::Origin::Given);
}

TEST_CASE_METHOD(BesideRecord, "a run is left out if its penalty belies its arm") {
  stock(all_runs());
  Table run = from_record("runs/ape_sym_seed0");
  run.set("penalty", std::vector(run.rows(), kMissing));
  CHECK_HAS(judge("symmetry-slowdown", {{"worse", run}}).reason,
            "it has no penalty, though its arm is said to be sym");
}

TEST_CASE_METHOD(BesideRecord, "a respelt, rescanned or incomplete model adds nothing in silence") {
  stock(few_scans());
  const Table& gpt2 = from_record("heads/gpt2");
  const Table respelt = labelled(from_record("heads/pythia-160m"), "family", "GPT_NeoX");
  const Table sibling = lookalike(from_record("heads/pythia-160m"), "sibling");
  CHECK(check_named(judge("clustering", {{"a", respelt}, {"b", sibling}}), "least possible p")
            .observed ==
        check_named(judge("clustering", {{"b", sibling}}), "least possible p").observed);
  Table rescanned = labelled(gpt2, "model", "new");
  edit(rescanned, "prev", [](double prev, size_t) { return 0.99 * prev; });
  CHECK_HAS(judge("new-models", {{"a", rescanned}}).reason, "a copy is not another model");
  Table lacking = lookalike(gpt2, "new");
  fill(lacking, "dir_frac", kMissing);
  CHECK_HAS(judge("new-models", {{"a", lacking}}).reason, "a.csv, which has no dir_frac");
}

TEST_CASE_METHOD(BesideRecord, "sweeps on two texts are not compared") {
  stock({"heads/gpt2", "effects/gpt2-dCE_anti", "effects/gpt2-dCE_sym", "effects/gpt2-dICL_sym"});
  Table other = from_record("effects/gpt2-dCE_anti");
  CHECK(outcome(judge("symmetric-load", {{"a", other}})) == "reproduced");
  fill(other, "baseline", 9.9);
  CHECK(outcome(judge("symmetric-load", {{"a", other}})) == "inconclusive");
}

TEST_CASE_METHOD(BesideRecord, "a rule about every run does not pass on one") {
  const Table run = read_csv(source_path("data/record/runs/rope_free_seed1.csv"));
  CHECK(outcome(judge("toy-co-emergence", {{"one", run}})) == "inconclusive");
}

TEST_CASE_METHOD(BesideRecord, "a coarse or cut run is left out, and the record's serves") {
  stock(all_runs());
  const Table& run = from_record("runs/ape_sym_seed0");
  for (const auto& [worse, reason] : std::vector<std::pair<Table, std::string>>{
           {rows_where(run, "step", [](double step) { return std::fmod(step, 1000) == 0; }),
            "it has no evaluation at step 100, and the rule reads one every 100 steps"},
           {rows_where(run, "step", [](double step) { return step == 3000; }),
            "it has no evaluation at step 100"},
           {rows_where(run, "step", [](double step) { return step <= 1000; }),
            "it stops at step 1000, and the record's run goes on to step 6000"},
           {rounded(run, 1), "its ce_pred is rounded to 1 decimal"},
           {labelled(from_record("runs/ape_placebo_seed0"), "arm", "sym"),
            "it has the losses of ape placebo seed 0"}}) {
    const bench::Verdict verdict = judge("symmetry-slowdown", {{"worse", worse}});
    CHECK(outcome(verdict) == "reproduced");
    CHECK(verdict.origin() == bench::Origin::Record);
    CHECK_HAS(verdict.reason, "worse.csv, since " + reason);
    CHECK_HAS(notes, "Left out: ape sym seed 0 in ");
  }
  const Table coarse =
      rows_where(run, "step", [](double step) { return std::fmod(step, 100) == 0; });
  CHECK(judge("symmetry-slowdown", {{"coarse", coarse}}).origin() == bench::Origin::Given);
  CHECK_HAS(judge("symmetry-itself", {{"coarse", coarse}}).reason, "reads one every 20 steps");
}

TEST_CASE_METHOD(BesideRecord, "a part of a model serves no claim about it, and evicts nothing") {
  const auto first_layers = [](const char* name, double count) {
    return rows_where(from_record(name), "layer", [=](double layer) { return layer < count; });
  };
  const Tables quarter{{"heads", first_layers("heads/pythia-410m", 6)},
                       {"effects", first_layers("effects/pythia-410m-dInd_rope", 6)}};
  const bench::Verdict alone = judge("phase-ablation", quarter);
  CHECK(outcome(alone) == "not-run");
  CHECK_HAS(alone.reason, "it has 6 layers of 16 heads");
  stock({"heads/pythia-410m", "effects/pythia-410m-dInd_rope"});
  const bench::Verdict beside = judge("phase-ablation", quarter);
  CHECK((outcome(beside) == "reproduced" && beside.origin() == bench::Origin::Record));
  CHECK_HAS(beside.reason, "effects.csv, since its 96 heads are not the model's 384");

  stock({"heads/gpt2", "heads/gpt2.composition", "heads/pythia-160m"});
  const Table pairs = rows_where(from_record("heads/gpt2.composition"), "source_layer",
                                 [](double layer) { return layer != 2; });
  CHECK_HAS(judge("k-composition", {{"pairs", pairs}}).reason,
            "it has 48 of the 60 heads in the layers before head 5.1");

  Table unknown = lookalike(first_layers("heads/gpt2", 6), "mine");
  unknown.set("head_count", std::vector(72, 144.0));
  CHECK_HAS(judge("clustering", {{"mine", unknown}}).reason, "only 72 of the model's 144 heads");
}

TEST_CASE_METHOD(BesideRecord, "a name must fit its model, and what it displaces is said") {
  stock(few_scans());
  const bench::Verdict small =
      judge("head-taxonomy", {{"mine", lookalike(from_record("heads/distilgpt2"), "gpt2")}});
  CHECK(small.origin() == bench::Origin::Record);
  CHECK_HAS(small.reason, "the model of that name has 12 layers of 12 heads");
  judge("head-taxonomy", {{"mine", lookalike(from_record("heads/gpt2"), "gpt2")}});
  CHECK_HAS(notes, "mine.csv replaces the scan of openai-community/gpt2 at 607a");
  const Table sibling = labelled(
      labelled(rounded(from_record("heads/pythia-160m"), 3), "model", "new"), "family", "new");
  const bench::Verdict copied = judge("clustering", {{"sibling", sibling}});
  CHECK(outcome(copied) == "inconclusive");
  CHECK_HAS(copied.reason, "its heads are those of EleutherAI/pythia-160m");
}

TEST_CASE_METHOD(BesideRecord, "a table says whether it is of a decoder-only model") {
  stock({"heads/pythia-160m"});
  Table heads = lookalike(from_record("heads/gpt2"), "mine");
  const auto is_read = [&] {
    return std::ranges::count(judge("clustering", {{"mine", heads}}).checks, "mine score",
                              &bench::Check::name) > 0;
  };
  CHECK(is_read());
  heads = labelled(heads, "family", "bart");
  fill(heads, "decoder_only", kMissing);
  CHECK(!is_read());  // as a table from before that column
  heads.set("decoder_only", std::vector(144, 1.0));
  CHECK(is_read());
  heads = labelled(heads, "family", "t5");
  fill(heads, "decoder_only", 0);
  CHECK(!is_read());
}

TEST_CASE_METHOD(BesideRecord, "provenance with another digest is named, and not believed") {
  const Path recorded = source_path("data/record/heads/gpt2.csv");
  write_file(scratch / "given/gpt2.csv.json", read_file(with_suffix(recorded, ".json")));
  write_file(scratch / "given/gpt2.csv", read_file(recorded));
  CHECK(judge_folder("head-taxonomy", scratch / "given").measure_seconds > 0);
  write_file(scratch / "given/gpt2.csv", read_file(recorded) + '\n');
  CHECK(std::isnan(judge_folder("head-taxonomy", scratch / "given").measure_seconds));
  CHECK_HAS(notes, "gpt2.csv.json was written, so that provenance is not used");
}

TEST_CASE_METHOD(BesideRecord, "one run, rounded in several ways, is not several seeds") {
  Tables tables;
  for (int seed = 0; seed < 5; ++seed) {
    Table& copy = tables[std::to_string(seed)] =
        rounded(from_record("runs/ape_sym_seed1"), 2 + seed);
    fill(copy, "seed", seed);
  }
  CHECK_FAILS(judge("formation-delay", tables), "a copy is not a new seed");
}

TEST_CASE_METHOD(Workbench, "a series must span training, and be close around its onset") {
  for (const auto& [absent, reason] :
       {std::pair{"step512", "no checkpoint between steps 256 and 1000"},
        {"step2000", "no checkpoint between steps 1000 and 143000"},
        {"step143000", "its series spans steps 0 to 2000"}}) {
    Tables tables = synthetic_tables();
    tables.erase(absent);
    const bench::Verdict verdict = judge("co-emergence", tables);
    CHECK(outcome(verdict) == "not-run");
    CHECK_HAS(verdict.reason, reason);
  }
  CHECK_FAILS(test::judge({{"author-tables", {save({})}}}), "holds none of the author's tables");
}

// Thinned, cut at either end, rounded or relabelled.
Table spoiled(const Table& table, stats::Random& random) {
  const auto one_of = [&](const auto& choices) { return choices[random.below(choices.size())]; };
  const bool run = table.has("step");
  const std::string along = run ? "step" : "layer";
  const double cut = table.numbers(along)[1 + random.below(table.rows() - 1)];
  const double every = run ? one_of(std::array{40, 100, 200, 500, 1000}) : 2;
  switch (random.below(5)) {
    case 0:
      return rows_where(table, along, [=](double at) { return std::fmod(at, every) == 0; });
    case 1:
      return rows_where(table, along, [=](double at) { return at < std::max(cut, 1.0); });
    case 2:
      return rows_where(table, along, [=](double at) { return at >= std::max(cut, 1.0); });
    case 3:
      return rounded(table, one_of(std::array{0, 1, 2}));
    default:
      if (!run)
        return labelled(labelled(table, "model", "new" + table.text("model", 0)), "family", "new");
      return labelled(table, "arm", table.text("arm", 0) == "tied" ? "placebo" : "tied");
  }
}

// Each claim here falls short of a pass on the record, and is given tables that it reads.
TEST_CASE_METHOD(BesideRecord,
                 "no spoiling of the record's tables turns a verdict into a pass unsaid") {
  const std::map<std::string, Labels> read_by{
      {"placebo-control", runs_of({"ape_placebo", "ape_tied", "ape_sym"})},
      {"symmetry-itself", runs_of({"ape_tied", "ape_placebo", "ape_sym"})},
      {"clustering", few_scans()}};
  for (size_t trial = 0; trial < 36; ++trial) {
    stats::Random random(0, trial);
    const auto& [claim, names] = *std::next(read_by.begin(), static_cast<int>(trial / 12));
    if (trial % 12 == 0) stock(claim == "clustering" ? few_scans() : all_runs());
    // Beside the record, each must be named. In the place of its own tables, any pass must be.
    const bool in_place = trial % 2 == 1;
    Tables tables;
    std::set<std::string> chosen;
    while (chosen.size() < 3) chosen.insert(names[random.below(names.size())]);
    for (const std::string& name : chosen) {
      tables[Path(name).filename()] = spoiled(from_record(name), random);
      if (in_place) withdraw(name);
    }
    CAPTURE(trial, claim);
    try {
      const bench::Verdict verdict = judge(claim, tables);
      const bool passed = outcome(verdict) == "reproduced" || outcome(verdict) == "supported";
      CAPTURE(verdict.reason, notes);
      const auto named = static_cast<size_t>(std::ranges::count_if(tables, [&](const auto& table) {
        return notes.find(table.first + ".csv") != std::string::npos;
      }));
      CHECK((in_place ? !passed || named > 0 : !passed && named == tables.size()));
    } catch (const std::runtime_error& refusal) {
      CHECK_HAS(refusal.what(), scratch.path.string());
    }
    for (const std::string& name : chosen) record(name);
  }
}

}  // namespace
}  // namespace qkspec::test
