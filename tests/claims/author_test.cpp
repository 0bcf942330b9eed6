// The author's real tables. Expected values come from SciPy, statsmodels and plain enumeration.
#include "qk/table/parquet.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/parquet_writer.hpp"
#include "tests/support/server.hpp"

namespace qkspec::test {
namespace {

namespace fs = std::filesystem;
using bench::Verdict;
using std::size_t;

struct Recomputed {
  const char* claim;
  const char* check;
  double value;
  double tolerance;
};

std::vector<Recomputed> recomputed() {
  const char* delay = "formation-delay";
  return {{"clustering", "p < 0.05 at k = 1", 1.0 / 35, 1e-15},
          {"clustering", "p < 0.05 at k = 3", 1.0 / 35, 1e-15},
          {"clustering", "p", 1.0 / 35, 1e-15},
          {"clustering", "p < 0.05 at k = 10", 1.0 / 35, 1e-15},
          {"clustering", "p over models", 1.0 / 35, 1e-15},
          {"clustering", "p over families", 1.0 / 15, 1e-15},
          {"co-emergence", "pythia-410m signature onset by D_head", 128, 0},
          {"clustering", "gpt2 score", 0.2083, 5e-5},
          {"clustering", "opt-1.3b score", 0.2305, 5e-5},
          {"clustering", "gpt-neo-1.3b score", 0.1406, 5e-5},
          {"clustering", "bloom-1b1 score", 0.2630, 5e-5},
          {"clustering", "pythia-410m score", 0.8854, 5e-5},
          {"clustering", "pythia-1.4b score", 0.8490, 5e-5},
          {"clustering", "llama-3-8b score", 0.7900, 5e-5},
          {"clustering", "head-level p", 2.473e-5, 5e-9},
          {"co-emergence", "pythia-410m behaviour onset", 1000, 0},
          {"co-emergence", "pythia-160m signature onset", 1000, 0},
          {"co-emergence", "pythia-410m prev at step 512", 0.366, 5e-4},
          {"co-emergence", "pythia-410m prev at step 1000", 0.957, 5e-4},
          {"co-emergence", "pythia-160m prev at step 512", 0.374, 5e-4},
          {"co-emergence", "pythia-160m prev at step 1000", 0.944, 5e-4},
          {"co-emergence", "pythia-410m percentile at step 512", 0.029, 5e-4},
          {"co-emergence", "pythia-410m percentile at step 1000", 0.990, 5e-4},
          {"co-emergence", "pythia-160m percentile at step 512", 0.042, 5e-4},
          {"co-emergence", "pythia-160m percentile at step 1000", 0.931, 5e-4},
          {delay, "P1 p", 1.0 / 252, 1e-15},
          {delay, "P3 p", 1.0 / 252, 1e-15},
          {delay, "P4 p", 1.0 / 252, 1e-15},
          {delay, "P2 p", 3.0 / 252, 1e-15},
          {delay, "P1 q", 0.005291, 5e-7},
          {delay, "P3 q", 0.005291, 5e-7},
          {delay, "P4 q", 0.005291, 5e-7},
          {delay, "max_q", 0.011905, 5e-7},
          {"symmetry-slowdown", "ratio", 2.9, 1e-12},
          {"symmetry-slowdown", "ratio low", 2.44, 5e-3},
          {"symmetry-slowdown", "ratio high", 3.44, 5e-3},
          {"symmetry-slowdown", "rope sym ratio", 1.660, 5e-4},
          {"symmetry-slowdown", "rope imag ratio", 1.362, 5e-4},
          {"phase-ablation", "pythia-1.4b rise", 0.553, 5e-4},
          {"phase-ablation", "llama-3-8b rise", 0.609, 5e-4},
          {"late-suppression", "pythia-410m share by the onset", 0.19, 5e-3},
          {"late-suppression", "pythia-160m share by the onset", 0.3859, 5e-5},
          {"late-suppression", "pythia-410m share one checkpoint later", 0.45, 5e-3},
          {"late-suppression", "pythia-160m share one checkpoint later", 0.94, 5e-3},
          {"phase-attenuation", "pythia-1.4b attenuation low", 0.16, 0.03},
          {"phase-attenuation", "pythia-1.4b attenuation high", 0.61, 0.03}};
}

TEST_CASE("the author's tables give the recomputed figures", "[.author]") {
  const Path folder = author_tables();
  std::map<std::string, Verdict> verdicts;
  for (const Verdict& verdict : judge({{"evidence", {"author"}}, {"author-tables", {folder}}})) {
    if (verdict.question) continue;
    const char* expected = verdict.claim == "formation-delay" ? "numbers-differ"
                           : verdict.claim == "k-composition" ? "not-run"
                                                              : "reproduced";
    CAPTURE(verdict.claim, verdict.reason);
    CHECK(bench::kOutcomes.of(verdict.outcome) == expected);
    CHECK(!verdict.evidence_missing);
    verdicts[verdict.claim] = verdict;
  }
  CHECK(verdicts.size() == 15);
  for (const Recomputed& figure : recomputed()) {
    CAPTURE(figure.claim, figure.check);
    CHECK_NEAR(check_named(verdicts[figure.claim], figure.check).observed, figure.value,
               figure.tolerance);
  }
  std::vector<std::string> differing;
  for (const bench::Check& check : verdicts["formation-delay"].checks) {
    if (check.passed == false) differing.push_back(check.name);
  }
  CHECK(differing == std::vector<std::string>{"P2 p", "P1 q", "P3 q", "P2 q"});
  CHECK_HAS(verdicts["formation-delay"].reason,
            "P2's printed p ignores a tie; the printed q are p*4/rank");
}

struct Copy {
  explicit Copy(const Path& folder) {
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.is_regular_file())
        write_file(scratch / "tables" / entry.path().lexically_relative(folder),
                   read_file(entry.path()));
    }
  }
  // Rewrites every table whose name holds `part`.
  void doctor(const std::string& part, const std::function<void(Table&)>& change) const {
    std::vector<Path> paths(fs::recursive_directory_iterator(scratch / "tables"), {});
    for (const Path& path : paths) {
      if (path.filename().string().find(part) == std::string::npos) continue;
      Table table = parse_parquet(read_file(path), path);
      change(table);
      write_file(path, to_parquet(table));
    }
  }
  [[nodiscard]] Outcome reproduce(std::vector<std::string> words) const {
    words.insert(words.begin(), {"qkspec", "reproduce", "--evidence", "author", "--author-tables",
                                 scratch / "tables", "--out", scratch / "out"});
    return run(words);
  }

  Scratch scratch;
};

TEST_CASE("doctoring the author's tables turns each verdict, and the exit status", "[.author]") {
  const Path folder = author_tables();
  const auto flip = [](const char* column) { return [=](Table& table) { negate(table, column); }; };
  const auto set = [](const char* column, double value) {
    return [=](Table& table) { fill(table, column, value); };
  };
  const auto hasten = [](Table& table) {
    edit(table, "ce_pred", [](double x, size_t row) { return row > 1 ? 0.2 : x; });
  };
  const std::vector<std::tuple<std::string, std::string, std::function<void(Table&)>>> doctors{
      {"clustering", "llama", flip("D_head")},
      {"co-emergence", "160m_ckpt_analysis", set("rif_pct", 0.95)},
      {"formation-delay", "rope_imag", hasten},
      {"symmetry-slowdown", "ape_sym", hasten},
      {"phase-ablation", "pythia-1.4b", flip("dInd_rope")},
      {"rerouting", "ape_sym_lam10.0_seed3", set("penalty", 0.02)},
      {"phase-channel", "rope_sym_lam10.0_seed1",
       [](Table& table) { table.set("wm", std::vector(table.rows(), table.text("wm", 0))); }},
      {"ginibre-null", "410m_ckpt_analysis", set("pop_med_D", 0.5)},
      {"late-suppression", "160m_ckpt_analysis",
       [](Table& table) {
         edit(table, "pop_med_D", [](double x, size_t row) { return row == 11 ? 0.46 : x; });
       }},
      {"head-taxonomy", "gpt2", flip("dup")},
      {"head-triage", "pythia-410m_head",
       [](Table& table) {
         for (const char* measure : {"rope_imag_frac", "D_head"}) negate(table, measure);
       }},
      {"symmetric-load", "gpt2", set("dCE_sym", 0.02)},
      {"incremental-validity", "pythia-410m_head", flip("D_head")},
      {"phase-attenuation", "llama", flip("rope_imag_frac")}};
  for (const auto& [claim, part, change] : doctors) {
    const Copy copy(folder);
    copy.doctor(part, change);
    const Outcome result = copy.reproduce({"--claim", claim, "--unpinned"});
    CHECK(result.status == 1);
    CHECK_HAS(result.err, claim + " on author evidence is contradicted");
    CHECK_HAS(read_file(copy.scratch / "out/verdicts.json"), "\"pinned\": false");
  }
}

TEST_CASE("a bad author's table is one line and exit 2, and leaves earlier results whole",
          "[.author]") {
  const Path folder = author_tables();
  const Copy copy(folder);
  REQUIRE(copy.reproduce({"--claim", "clustering"}).status == 0);
  const std::string before = read_file(copy.scratch / "out/verdicts.json");
  const auto refused = [&](const std::vector<std::string>& words, const std::string& message) {
    const Outcome result = copy.reproduce(words);
    CHECK(result.status == 2);
    CHECK_HAS(result.err, "gpt2_head_full.parquet: " + message);
    CHECK(result.err.find('\n') == result.err.size() - 1);
    CHECK(read_file(copy.scratch / "out/verdicts.json") == before);
  };
  const Path gpt2 = copy.scratch / "tables/gpt2_head_full.parquet";
  copy.doctor("gpt2", [](Table& table) { table = without(table, "prev"); });
  refused({}, "is cut off or altered");
  refused({"--unpinned"}, "has no column 'prev'");
  fs::resize_file(gpt2, 1000);
  refused({"--unpinned"}, "is cut off or damaged");
  fs::remove(gpt2);
  CHECK(copy.reproduce({"--claim", "clustering"}).status == 3);
}

TEST_CASE("the author's tables are downloaded once, into the cache", "[.author]") {
  const Path folder = author_tables();
  const Scratch scratch;
  Server server([&](const HttpRequest& request) {
    return http_file(request, read_file(folder / request.path.substr(1)));
  });
  const ScopedVariable online("HF_HUB_OFFLINE", "0");
  const ScopedVariable unnamed("QKSPEC_AUTHOR_TABLES", std::nullopt);
  const ScopedVariable address("QKSPEC_AUTHOR_URL", server.url);
  const ScopedVariable cache("XDG_CACHE_HOME", scratch.path);
  for (int round = 0; round < 2; ++round) {
    CHECK(judge({{"evidence", {"author"}}, {"claim", {"phase-channel"}}})[0].outcome ==
          bench::Outcome::Reproduced);
    CHECK(server.requests().size() == 5);
  }
}

}  // namespace
}  // namespace qkspec::test
