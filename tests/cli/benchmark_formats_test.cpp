// Google Benchmark's formats, from every program that is built on it.
#include <nlohmann/json.hpp>
#include <sstream>

#include "qk/table/csv.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

struct WithoutDownloads {
  Scratch scratch;
  ScopedVariable offline{"HF_HUB_OFFLINE", "1"};
  ScopedVariable unnamed{"QKSPEC_AUTHOR_TABLES", std::nullopt};
  ScopedVariable cache{"XDG_CACHE_HOME", scratch.path};
  ScopedVariable home{"HF_HOME", scratch.path};
  ScopedVariable hub{"HF_HUB_CACHE", scratch.path};
};

TEST_CASE_METHOD(WithoutDownloads, "rows with different counters can be written in every format") {
  for (const std::string format : {"console", "csv", "json"}) {
    CAPTURE(format);
    const Outcome result =
        run({"claim-clustering", "--benchmark_min_time=0", "--benchmark_repetitions=2",
             "--benchmark_format=" + format, "--benchmark_out_format=" + format,
             "--benchmark_out=" + (scratch / "saved").string()});
    REQUIRE(result.status == 0);
    for (const std::string& text : {result.out, read_file(scratch / "saved")}) {
      CHECK_HAS(text, "not-run: ");
      CHECK_HAS(text, format == "console" ? "consistent: p = 0.02857" : "p over families");
      CHECK(text.find("ERROR") == std::string::npos);
      if (format == "json") CHECK(nlohmann::json::accept(text));
    }
    if (format != "csv") continue;
    const Table table = parse_csv(result.out, "the CSV");
    CHECK(std::isnan(table.numbers("real_time").front()));  // the author's tables are not here
    CHECK(std::ranges::count_if(table.numbers("p"),
                                [](double p) { return std::abs(p - 1.0 / 35) < 1e-6; }) >= 2);
  }
}

TEST_CASE_METHOD(WithoutDownloads, "a claim's verdicts fit a console of 100 columns") {
  for (const char* program : {"claim-clustering", "claim-head-triage", "claim-text-slowdown"}) {
    const Outcome result = run({program, "--benchmark_min_time=0", "--benchmark_repetitions=2"});
    REQUIRE(result.status == 0);
    CHECK_HAS(result.out, " = ");
    std::istringstream lines(result.out);
    for (std::string line; std::getline(lines, line);) CHECK(line.size() <= 100);
  }
}

TEST_CASE_METHOD(WithoutDownloads, "a skipped benchmark has a reason, and no time") {
  for (const auto& [program, filter] : {std::pair<std::string, std::string>{"bench-eigen", "gpt2"},
                                        {"claim-co-emergence", "author|own"}}) {
    CAPTURE(program);
    const Outcome result =
        run({program, "--benchmark_format=json", "--benchmark_filter=" + filter});
    REQUIRE(result.status == 0);
    const auto rows = nlohmann::json::parse(result.out)["benchmarks"];
    REQUIRE(!rows.empty());
    for (const auto& row : rows) {
      CHECK(!row.contains("real_time"));
      CHECK(!row.contains("cpu_time"));
      CHECK_HAS(row["label"].get<std::string>(), ": ");
    }
  }
}

}  // namespace
}  // namespace qkspec::test
