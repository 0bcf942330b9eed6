// The report, and the docs that follow from the reference verdicts.
#include <cmath>
#include <cstdlib>
#include <sstream>

#include "bench/report/findings.hpp"
#include "bench/report/html.hpp"
#include "bench/report/json.hpp"
#include "bench/report/sentences.hpp"
#include "bench/report/svg.hpp"
#include "qk/table/csv.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/report/markup.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

using namespace bench;
using std::size_t;

// Synthetic evidence, of which one model has an awkward name.
struct Judged : Workbench {
  Judged() {
    Tables tables = synthetic_tables();
    tables["rope-1"].set("model", std::vector<std::string>(32, kAwkward));
    verdicts = test::judge(
        {{"evidence", {"own"}},
         {"own-tables", {shelve(tables)}},
         {"claim",
          {"clustering", "co-emergence", "formation-delay", "phase-ablation", "placebo-control"}}});
    write_results(out, {verdicts});
  }
  // Two of clustering, and one each of the series, the arms and the effects.
  static constexpr size_t kCharts = 5;

  Path out = scratch / "out";
  Verdicts verdicts;
};

TEST_CASE_METHOD(Judged,
                 "the report has every figure, keeps names as text, and says what is missing") {
  const std::string page = read_file(out / "report.html");
  CHECK(count(page, "<svg") == kCharts);
  CHECK(count(page, "Save as SVG") == kCharts);
  CHECK(count(page, "<figcaption> ") == 0);  // each has a caption
  for (const char* unwanted : {"<b>", "<script", "src=", " nan", "Mnan"})
    CHECK(count(page, unwanted) == 0);
  CHECK_HAS(page, ">&#60;b&#62;&#38;&#34;x</text>");
  CHECK_HAS(page, "qkspec measure --claim placebo-control");
  CHECK_HAS(page, "make bench measures them");

  CHECK(verdicts_page(read_results(out), out) == page);
  std::filesystem::remove(out / "figures.json");
  CHECK_HAS(run({"qkspec", "report", out}).out, "has no figures.json");
  write_file(out / "verdicts.json", "{\"format\": 1, ");
  CHECK_FAILS(read_results(out), "verdicts.json: is cut off or altered");
}

TEST_CASE_METHOD(Judged, "the solvers' chart has a point an order, whatever else was timed") {
  const auto page_of = [&](const std::string& last_row) {
    write_file(out / "bench-eigen.csv",
               "matrices,order,solver,us_per_matrix\n"
               "gaussian-4,4,batched,0.1\ngaussian-8,8,batched,1\n" +
                   last_row);
    return verdicts_page(read_results(out), out);
  };
  CHECK((page_of("gaussian-4-batch-1,4,batched,5\n") == page_of("")));
  CHECK((page_of("gaussian-16,16,batched,5\n") != page_of("")));
}

TEST_CASE_METHOD(Judged, "every output leads with sentences that follow from the verdicts") {
  const Cells sentences = summary(verdicts);
  REQUIRE(sentences.size() == 3);
  CHECK_HAS(sentences[0],
            "on our own measurements this holds, though some minor printed figures differ (all 3 "
            "RoPE models rank above the other 4; p = 0.029 over models");
  for (const char* name : {"verdicts.md", "verdicts.json", "report.html"}) {
    const std::string text = read_file(out / name);
    CHECK(text.find("The paper says that heads") < text.find("reproduced<"));
    CHECK_HAS(text, "0.02857" + std::string(name[9] == 'j' ? "" : " (unchecked)"));
  }
  const std::string terminal = terminal_page({verdicts});
  CHECK(terminal.starts_with("1. The paper says that"));
  CHECK_HAS(terminal, "0.02857 (unchecked)");

  Tables tables = synthetic_tables();
  negate(tables["rope-1"], "D_head");
  CHECK_HAS(summary({judge("clustering", tables)})[0], "this fails (not all 3 RoPE models");
}

TEST_CASE(
    "the reference verdicts fit 100 columns and about a screen, and show no printed evidence") {
  std::istringstream page(terminal_page(read_results(source_path("results/reference"))));
  size_t lines = 0;
  for (std::string line; std::getline(page, line); ++lines) {
    CHECK(std::ranges::count_if(line, [](char c) { return (c & 0xC0) != 0x80; }) <= 100);
    CHECK(count(line, "consistent") == 0);
  }
  CHECK(lines <= 70);
}

TEST_CASE("verdicts of the first release are drawn whole") {
  const std::string page = report_page({source_path("tests/fixtures/verdicts-format-1")});
  CHECK_HAS(page, "on the author's tables this holds (ratio is 2.9)");
  CHECK_HAS(page, "2.267");
}

// make test-full installs Chromium, and runs this one.
TEST_CASE_METHOD(Judged, "a browser shows the report without an error", "[.browser]") {
  const ScopedVariable folder("OUT", out);
  REQUIRE(
      std::system("chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
                  "--user-data-dir=\"$OUT/profile\" --enable-logging=stderr --dump-dom "
                  "\"$OUT/report.html\" "
                  ">\"$OUT/dom\" 2>\"$OUT/log\"") == 0);
  const std::string dom = read_file(out / "dom");
  CHECK(count(dom, "<svg") == kCharts);
  CHECK_HAS(dom, ">&lt;b&gt;&amp;\"x</text>");
  CHECK(count(read_file(out / "log"), "CONSOLE") == 0);
}

TEST_CASE("the docs and the reference are not stale; if they are, run make reference") {
  const Results reference = read_results(source_path("results/reference"));
  for (const char* name : {"README.md", "docs/findings.md"}) {
    const std::string page = read_file(source_path(name));
    CHECK(fill_in(page, name, reference.verdicts) == page);
    Verdicts doctored = reference.verdicts;
    doctored[0].outcome = bench::Outcome::Contradicted;
    CHECK((fill_in(page, name, doctored) != page));
  }
  for (const Verdict& now :
       judge({{"evidence", {"own"}}, {"claim", {"clustering", "formation-delay"}}})) {
    const Chart& chart = now.charts.at(0);
    CHECK(to_svg(chart) == read_file(source_path("results/reference/" + chart.file + "-own.svg")));
  }
  const Table expected = read_csv(source_path("data/expected.csv"));
  const Scratch scratch;
  write_expected(scratch / "expected.csv", reference.verdicts);
  CHECK(read_file(scratch / "expected.csv") == to_csv(expected));
}

}  // namespace
}  // namespace qkspec::test
