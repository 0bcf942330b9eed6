// The programs, as outside scripts call them.
#include <nlohmann/json.hpp>
#include <sstream>

#include "qk/table/csv.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/checkpoints.hpp"
#include "tests/support/server.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

// No author's tables: the address is the test's own server, which refuses.
struct Bare {
  Scratch scratch;
  Server server{[](const HttpRequest&) { return HttpResponse{403}; }};
  ScopedVariable online{"HF_HUB_OFFLINE", "0"};
  ScopedVariable unnamed{"QKSPEC_AUTHOR_TABLES", std::nullopt};
  ScopedVariable address{"QKSPEC_AUTHOR_URL", server.url};
  ScopedVariable hub{"HF_ENDPOINT", server.url};
  ScopedVariable cache{"XDG_CACHE_HOME", scratch.path};
  std::string out = scratch / "out";

  [[nodiscard]] std::string file(const std::string& name, const std::string& bytes) const {
    write_file(scratch / name, bytes);
    return scratch / name;
  }
};

Outcome qkspec(Words words) {
  words.insert(words.begin(), "qkspec");
  return run(words);
}

void check_refused(const Words& words, const std::string& message) {
  const Outcome result = qkspec(words);
  CHECK(result.status == 2);
  CHECK_HAS(result.err, message);
  CHECK(result.err.find('\n') == result.err.size() - 1);
  CHECK(result.out.empty());
}

TEST_CASE_METHOD(Bare, "without the author's tables the headline claims still get verdicts") {
  const Outcome result = qkspec({"reproduce", "--out", out});
  CHECK(result.status == 0);
  CHECK(server.requests().size() == 1);
  const std::string all = result.out + result.err;
  CHECK_HAS(all, "QKSPEC_AUTHOR_TABLES");
  CHECK(all.find("QKSPEC_AUTHOR_TABLES") == all.rfind("QKSPEC_AUTHOR_TABLES"));

  const Json json = Json::parse(read_file(out + "/verdicts.json"));
  CHECK(json["format"] == 1);
  for (const char* key : {"commit", "compiler", "cpu", "blas_kernel"})
    CHECK(json["context"].contains(key));
  for (const char* name : {"Armadillo", "Boost", "Eigen", "fmt", "Highway", "nlohmann-json",
                           "SentencePiece", "Snappy", "OpenBLAS", "libcurl", "OpenSSL", "zlib"})
    CHECK_THAT(json["context"]["libraries"].get<std::string>(),
               Catch::Matchers::Matches(std::string("(.*, )?") + name + R"( \d+\.\d.*)"));
  std::map<std::string, std::string> outcomes;
  for (const Json& verdict : json["verdicts"]) {
    outcomes[verdict["claim"].get<std::string>() + "/" + verdict["evidence"].get<std::string>()] =
        verdict["outcome"];
    for (const char* key :
         {"reason", "seconds", "live", "pinned", "sensitivity", "checks", "inputs"})
      CHECK(verdict.contains(key));
  }
  const Table expected = read_csv(source_path("data/expected.csv"));
  for (std::size_t row = 0; row < expected.rows(); ++row)
    CHECK(outcomes.contains(expected.text("claim", row) + "/" + expected.text("evidence", row)));
  CHECK(outcomes["clustering/author"] == "not-run");
  CHECK(outcomes["clustering/printed"] == "consistent");
  CHECK(outcomes["formation-delay/printed"] == "numbers-differ");
  for (const std::string claim :
       {"formation-delay", "symmetry-slowdown", "rerouting", "phase-channel", "ginibre-null"}) {
    CHECK(outcomes[claim + "/own"] != "not-run");
  }
  CHECK_HAS(read_file(out + "/junit.xml"),
            "tests=\"" + std::to_string(outcomes.size()) + "\" failures=\"0\"");

  CHECK(qkspec({"reproduce", "--out", out, "--evidence", "author"}).status == 3);
  CHECK(qkspec({"reproduce", "--out", out, "--evidence", "author", "--claim", "k-composition"})
            .status == 0);
  CHECK(qkspec({"reproduce", "--out", out, "--evidence", "printed"}).status == 0);
}

TEST_CASE_METHOD(Bare, "the options for CI") {
  const auto verdicts = [&] { return Json::parse(read_file(out + "/verdicts.json")); };
  const Words headline{"reproduce",  "--out",  out,          "--headline",
                       "--evidence", "replay", "--evidence", "printed"};
  CHECK(qkspec(headline).status == 0);
  CHECK(verdicts()["summary"].size() == 4);
  CHECK(verdicts()["verdicts"].size() == 8);
  const Json replay = verdicts()["verdicts"][6];
  CHECK((replay["checks"][0]["low"] < 2.9 && replay["checks"][0]["high"] > 2.9 &&
         replay["measure_seconds"] > 0));

  const auto with = [&](const Words& more) {
    Words words = headline;
    words.insert(words.end(), more.begin(), more.end());
    return qkspec(words);
  };
  CHECK(with({"--no-record"}).status == 3);
  CHECK(
      with({"--expected", file("e.csv", "claim,evidence,outcome\nclustering,printed,consistent\n")})
          .status == 0);
  CHECK(with({"--expected",
              file("e.csv", "claim,evidence,outcome\nclustering,printed,contradicted\n")})
            .status == 1);
  CHECK_HAS(
      with({"--expected", file("e.csv", "claim,evidence,outcome\nclusters,own,reproduced\n")}).err,
      "e.csv: data row 1: unknown claim 'clusters'");
}

TEST_CASE_METHOD(Bare, "measure says what it will do, and what the hub withheld") {
  const ScopedVariable empty("HF_HUB_CACHE", scratch / "hub");
  CHECK_HAS(
      qkspec({"measure", "--claim", "full-ban", "--list"}).out,
      "runs/rope_imag_streams-paper_qk-bias-off_seed0.csv train --positions rope --penalty imag --seed 0 --streams paper --qk-bias off");
  const Outcome result = qkspec({"measure", "--claim", "head-taxonomy", "--out", out});
  CHECK(result.status == 3);
  CHECK_HAS(result.out, "download 0.5 GB");
  CHECK_HAS(result.out, "Not measured, for the reasons above: heads/gpt2.csv");
  // From nothing: the record's scan must not stand in for the one that failed.
  const Outcome claim = run({"claim-head-taxonomy", "--measure"});
  CHECK(claim.status == 3);
  CHECK_HAS(claim.out, "not-run");
}

TEST_CASE_METHOD(Bare, "bad usage is one line and exit 2") {
  check_refused({}, "no command");
  check_refused({"judge"}, "unknown command 'judge'");
  check_refused({"reproduce", "--claim", "nonsense", "--out", out},
                "unknown claim 'nonsense'; choose from clustering");
  check_refused({"reproduce", "--out", file("plain", "") + "/under"}, "cannot be written");
  check_refused({"reproduce", "--author-tables", scratch / "absent", "--out", out},
                "is not a folder");
  check_refused({"reproduce", "--evidence", "hearsay"}, "unknown evidence");
  check_refused({"reproduce", "--threads", "0"}, "--threads is '0'");
  check_refused({"train", "--positions", "ape", "--penalty", "imag"}, "only --positions rope");
  check_refused({"train", "--positions", "ape", "--penalty", "free", "--steps", "-5"},
                "--steps is '-5'");
  check_refused({"scan", "nobody/nothing", "--weights-only"}, "the hub refuses (HTTP 403)");
  CHECK(!std::filesystem::exists(out + "/verdicts.json"));
  CHECK_HAS(qkspec({"train", "--help"}).out, "--stop-after-formation");
}

TEST_CASE_METHOD(Bare, "help, the man page and completion know every command and option") {
  const std::string page = qkspec({"manual"}).out;
  const std::string script = file("qkspec.bash", qkspec({"completion"}).out);
  const auto completed = [&](Words words) {
    words.insert(words.begin(), "qkspec");
    const Words bash{
        "bash", "-c",
        R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _qkspec; echo "${COMPREPLY[*]}")",
        script};
    return run_under({.wrapper = bash}, words).out;
  };
  for (const std::string command :
       {"reproduce", "measure", "scan", "ablate", "train", "eig", "stats", "report"}) {
    CHECK_HAS(qkspec({"--help"}).out, "  qkspec " + command);
    CHECK_HAS(page, ".SS " + command);
    CHECK_HAS(completed({""}), command);
    const std::string help = qkspec({"help", command}).out;
    CHECK_HAS(help, "Examples:\n  qkspec " + command);
    std::istringstream options(completed({command, "--"}));
    for (std::string option; options >> option;) CHECK_HAS(help, option);
  }
  CHECK_HAS(page, R"(\fB\-\-stop\-after\-formation\fR \fIN\fR)");
  CHECK(completed({"train", "--penalty", "p"}) == "placebo\n");
  CHECK(completed({"train", "--pos"}) == "--positions\n");
  CHECK(completed({"reproduce", "--claim", "=", "phase-c"}) == "phase-channel\n");
  CHECK(completed({"stats", "pe"}) == "permutation pearson\n");
  CHECK_HAS(qkspec({"--version"}).out, "qkspec 0.");
  CHECK(run({"claim-clustering", "--version"}).out == qkspec({"--version"}).out);
}

TEST_CASE_METHOD(Bare, "own tables are found as spreadsheets save them, among other files") {
  const std::string table = read_file(source_path("data/record/runs/rope_imag_seed0.csv"));
  std::string unicode = "\xEF\xBB\xBF";
  for (const char c : table) unicode += c == ',' ? '\t' : c == '.' ? ',' : c;
  const std::string name = GENERATE("Run.TXT", "run.Tsv");
  write_file(scratch / "own" / name, unicode);
  for (const char* other : {"notes.txt", "~$run.csv", ".ipynb_checkpoints/run.csv"})
    write_file(scratch / "own" / other, "\"not a table");
  const auto judged = [&](Words more) {
    more.insert(more.begin(),
                {"reproduce", "--claim", "rerouting", "--evidence", "own", "--out", out});
    CHECK(qkspec(more).status == 0);
    return Json::parse(read_file(out + "/verdicts.json"))["verdicts"][0];
  };
  const Json theirs = judged({"--own-tables", scratch / "own"});
  CHECK_HAS(theirs["inputs"].dump(), name);
  CHECK(theirs["checks"] == judged({})["checks"]);
}

TEST_CASE_METHOD(Bare, "each claim is a benchmark with its verdict in the label") {
  REQUIRE(qkspec({"reproduce", "--out", out, "--evidence", "own"}).status != 2);
  const Json verdicts = Json::parse(read_file(out + "/verdicts.json"))["verdicts"];
  for (const Json& verdict : verdicts) {
    const std::string claim = verdict["claim"];
    const Outcome result =
        run({"claim-" + claim, "--benchmark_format=json", "--benchmark_min_time=0"});
    CHECK(result.status == 0);
    const Json runs = Json::parse(result.out)["benchmarks"];
    const Json own = *std::find_if(runs.begin(), runs.end() - 1, [](const Json& entry) {
      return entry["name"].get<std::string>().find("/own") != std::string::npos;
    });
    CHECK_HAS(own["name"].get<std::string>(), claim + "/own");
    CHECK_HAS(own["label"].get<std::string>(), verdict["outcome"].get<std::string>() + ": ");
    if (claim == "clustering") CHECK_NEAR(runs[2]["p"].get<double>(), 1.0 / 35, 1e-12);
  }
  CHECK(run({"claim-clustering", "--evidence", "author"}).status == 3);
  CHECK(run({"claim-clustering", "--benchmark_filter=nothing"}).status == 2);
}

TEST_CASE_METHOD(Bare, "qkspec stats") {
  const std::string groups = file(
      "g.csv",
      "g,v,w\nz,19,1\na,20,2\nz,22,3\na,11,4\nz,16,5\na,17,6\nz,29,7\na,12,8\nz,24,9\na,NA,9\n");
  const auto json = [](Words words) {
    words.insert(words.begin(), "stats");
    words.emplace_back("--json");
    return Json::parse(qkspec(words).out);
  };
  const Json ranked =
      json({"mann-whitney", groups, "--value", "v", "--group", "g", "--alternative", "greater"});
  CHECK(ranked["statistic"] == 17);
  CHECK_NEAR(ranked["p"].get<double>(), 7.0 / 126, 1e-15);
  CHECK(json({"permutation", groups, "--value", "v", "--group", "g"})["statistic"] == 7);
  CHECK_NEAR(json({"spearman", file("s.csv", "x,y\n1,5\n2,6\n3,7\n4,8\n5,7\n"), "--x", "x", "--y",
                   "y"})["t_p"]
                 .get<double>(),
             0.0885870053, 1e-10);
  CHECK_HAS(
      json({"bootstrap", groups, "--value", "v", "--cluster", "w"})["method"].get<std::string>(),
      "9 clusters");
  // In a file of one column, a missing value is an empty line.
  const std::string p =
      file("p.csv", GENERATE("p\n0.01\n\n0.04\n0.03\n\n", "id,p\na,0.01\nb,NA\nc,0.04\nd,0.03\n"));
  CHECK(json({"adjust", p, "--value", "p"})["q"] == Json::parse("[0.03, null, 0.04, 0.04]"));
  CHECK(parse_csv(qkspec({"stats", "adjust", p, "--value", "p", "--method", "holm"}).out, "")
            .numbers("q")
            .back() == 0.06);

  check_refused({"stats", "mann-whitney", groups, "--value", "x", "--group", "g"},
                "g.csv: has no column 'x'");
  check_refused({"stats", "mann-whitney", groups, "--value", "w", "--group", "w"}, "has 9 groups");
  check_refused({"stats", "adjust", groups, "--value", "w"}, "a p-value lies from 0 to 1");
  check_refused({"stats", "spearman", groups, "--x", "v", "--y", "w", "--method", "bh"},
                "--method does not apply");
}

TEST_CASE_METHOD(Bare, "qkspec eig, and bench-eigen on a user's batch") {
  const std::string batch =
      file("m.npy", npy_file("<f8", false, "2, 2, 2", bytes_of<double>({0, -2, 2, 0, 3, 1, 0, 5})));
  for (const char* solver : {"eigen", "armadillo", "lapack", "batched"}) {
    const Table table = parse_csv(qkspec({"eig", batch, "--solver", solver}).out, solver);
    CHECK(table.numbers("matrix") == std::vector<double>{0, 0, 1, 1});
    CHECK_NEAR(table.numbers("im")[0], 2, 1e-15);
    CHECK_NEAR(table.numbers("re")[2] * table.numbers("re")[3], 15, 1e-14);
  }
  check_refused({"eig", file("nan.npy", npy_file("<f4", false, "1, 1", bytes_of<float>({NAN})))},
                "nan.npy: matrix 0 has an entry that is NaN");
  for (const auto& [entry, cause] : {std::pair(1e-50, "1e-50, which is too small for single"),
                                     {1e300, "1e+300, which is too large for single"}}) {
    const std::string far =
        file("far.npy", npy_file("<f8", false, "1, 1", bytes_of<double>({entry})));
    check_refused({"eig", far, "--precision", "single"}, cause);
  }

  const Outcome race = run({"bench-eigen", batch, "--table", "-o", scratch / "race.csv", "--plot",
                            scratch / "race.svg", "--benchmark_min_time=0"});
  CHECK(race.status == 0);
  CHECK_HAS(race.out, "backward_error");
  CHECK(read_csv(scratch / "race.csv").rows() >= 4);
  CHECK_HAS(read_file(scratch / "race.svg"), ">batched</text>");
}

TEST_CASE_METHOD(Bare, "a scan that is killed resumes to the same table") {
  TinyGpt2(64, 2, 8, 10).save(scratch / "tiny");
  const Words scan{"qkspec", "scan", scratch / "tiny",     "--weights-only", "--null",
                   "1000",   "-o",   scratch / "heads.csv"};
  const auto has_a_part = [&] {
    std::error_code absent;
    return std::distance(std::filesystem::directory_iterator(scratch / "heads.csv.parts", absent),
                         {}) > 1;
  };
  CHECK(run(scan, has_a_part).status == -9);
  CHECK(!std::filesystem::exists(scratch / "heads.csv"));
  CHECK_HAS(run(scan).err, "resuming");
  CHECK(read_file(scratch / "heads.csv") == run({scan.begin(), scan.end() - 2}).out);
}

}  // namespace
}  // namespace qkspec::test
