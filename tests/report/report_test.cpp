// The report, and the docs that follow from the reference verdicts.
#include <cmath>
#include <cstdlib>

#include "bench/report/findings.hpp"
#include "bench/report/html.hpp"
#include "bench/report/json.hpp"
#include "bench/report/scale.hpp"
#include "bench/report/svg.hpp"
#include "qk/table/csv.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

using namespace bench;
using std::size_t;

constexpr const char* kAwkward = "<b>&\"x";

size_t count(const std::string& text, const std::string& part) {
  size_t found = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; at += part.size()) ++found;
  return found;
}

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
    write_results(out, verdicts);
  }
  // Clustering and its sensitivity; one series and its; the arms and theirs; the effects.
  static constexpr size_t kFigures = 8;

  Path out = scratch / "out";
  Verdicts verdicts;
};

TEST_CASE_METHOD(Judged,
                 "the report has every figure, keeps names as text, and says what is missing") {
  const std::string page = read_file(out / "report.html");
  CHECK(count(page, "<svg") == kFigures);
  for (const char* unwanted : {"<b>", "<script", "src=", " nan", "Mnan"})
    CHECK(count(page, unwanted) == 0);
  CHECK_HAS(page, ">&#60;b&#62;&#38;&#34;x</text>");
  CHECK_HAS(page, "make replicate PARTS=controls");
  CHECK_HAS(page, "make bench measures them");

  CHECK(verdicts_page(read_results(out), out) == page);
  std::filesystem::remove(out / "figures.json");
  CHECK_HAS(run({"qkspec", "report", out}).out, "has no figures.json");
  write_file(out / "verdicts.json", "{\"format\": 1, ");
  CHECK_FAILS(read_results(out), "verdicts.json: is cut off or altered");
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
  CHECK(count(dom, "<svg") == kFigures);
  CHECK_HAS(dom, ">&lt;b&gt;&amp;\"x</text>");
  CHECK(count(read_file(out / "log"), "CONSOLE") == 0);
}

TEST_CASE_METHOD(Workbench, "a user's model is drawn from its scan") {
  const Path model = scratch / kAwkward;
  std::filesystem::copy(source_path("tests/fixtures/models/llama"), model);
  REQUIRE(run({"qkspec", "scan", model, "--sequences", "2", "--null", "2", "-o", scratch / "h.csv"})
              .status == 0);
  const std::string page = model_page({scratch / "h.csv", scratch / "h.kernels.csv"});
  CHECK(count(page, "<svg") ==
        5 + 1 + 8 + 1);  // maps, a scatter, four heads twice, and its standing
  CHECK(count(page, "<title>1.3: ") == 5);
  CHECK(count(page, "<b>") == 0);
  std::filesystem::remove(scratch / "h.kernels.csv");
  CHECK_HAS(model_page({scratch / "h.csv"}), "Spectra or kernels are missing");
  CHECK_FAILS(model_page({scratch / "h.eigenvalues.csv"}), "is not a heads table");
}

TEST_CASE("scales have round ticks, and no place for what they cannot show") {
  Scale linear({"x"}, {0, 0.97, kMissing}, false);
  linear.span(0, 108);
  CHECK_NEAR(linear(0.97), 104, 1e-9);
  CHECK(linear.ticks.size() == 6);
  CHECK(linear.ticks[3].second == "0.6");
  const Scale logarithmic({"x", true}, {0, 1, 143000}, false);
  CHECK(logarithmic.ticks.back().second == "100000");
  CHECK(std::isnan(logarithmic(0)));
  CHECK(count(to_svg({"flat", {"x"}, {"y"}, {{"", Mark::Line, 0, {1, 1, 2}, {5, 5, kMissing}}}}),
              "nan") == 0);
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
