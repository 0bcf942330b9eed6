// The report of verdicts, and the files beside it.
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "bench/report/pages.hpp"
#include "bench/report/summary.hpp"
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
         {"own-tables", {save(tables)}},
         {"claim",
          {"clustering", "co-emergence", "formation-delay", "phase-ablation", "placebo-control"}}});
    write_results(out, {verdicts});
  }
  // Two of clustering, and one each of the series, the arms and the effects.
  static constexpr size_t kCharts = 5;
  static constexpr size_t kPanels = 2;

  Path out = scratch / "out";
  Verdicts verdicts;
};

TEST_CASE_METHOD(Judged,
                 "the report has every figure, keeps names as text, and says what is missing") {
  const std::string page = read_file(out / "report.html");
  CHECK(count(page, "<svg") == kCharts + kPanels);
  CHECK(count(page, "Save as SVG") == kCharts);
  CHECK(count(page, "<figcaption> ") == 0);  // each has a caption
  for (const char* unwanted : {"<b>", "<script", "src=", " nan", "Mnan"})
    CHECK(count(page, unwanted) == 0);
  CHECK_HAS(page, ">&#60;b&#62;&#38;&#34;x</text>");
  CHECK_HAS(page, "qkspec measure --claim placebo-control");
  CHECK_HAS(page, "make race measures them");

  CHECK(verdicts_page(read_results(out), out).page == page);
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
    return verdicts_page(read_results(out), out).page;
  };
  CHECK((page_of("gaussian-4-batch-1,4,batched,5\n") == page_of("")));
  CHECK((page_of("gaussian-16,16,batched,5\n") != page_of("")));
}

TEST_CASE_METHOD(Judged, "every output opens with the same rows, which follow from the verdicts") {
  const Labels lines = opening_sentences(verdicts);
  REQUIRE(lines.size() == 3);
  CHECK_HAS(lines[0], "In our new experiments: Yes, 7 of 7 models, p = 0.029");
  for (const char* name : {"verdicts.md", "verdicts.json", "report.html"}) {
    const std::string text = read_file(out / name);
    CHECK(text.find(verdicts[0].title) < text.find("reproduced", text.find("</style>") + 1));
  }
  CHECK_HAS(read_file(out / "report.html"), "0.02857 (not compared)");
  CHECK_HAS(terminal_page({verdicts}), "\n1. " + verdicts[0].title);

  Tables tables = synthetic_tables();
  negate(tables["rope-1"], "D_head");
  const Verdict turned = judge("clustering", tables);
  CHECK_HAS(opening_sentences({turned})[0], "No, the 7 models are not in the paper's order");
  CHECK_HAS(overall_answer({turned}), "that we tested anew, one fails.");
}

TEST_CASE_METHOD(Judged, "a folder without a headline claim keeps no earlier picture") {
  CHECK_HAS(read_file(out / "picture.svg"), "viewBox=\"0 0 840 ");
  CHECK_HAS(read_file(out / "picture-narrow.svg"), "viewBox=\"0 0 420 ");
  write_results(out, {{verdicts.back()}});
  CHECK(!std::filesystem::exists(out / "picture.svg"));
}

TEST_CASE_METHOD(Judged, "verdicts and charts read back as they were written") {
  const Results read = read_results(out);
  CHECK((verdicts_json(read) == read_file(out / "verdicts.json")));
  CHECK((charts_json(read) == read_file(out / "figures.json")));
}

TEST_CASE("verdicts of the first release are drawn whole, and keep every field") {
  const Path folder = source_path("tests/fixtures/verdicts-format-1");
  const std::string page = report_page({folder}).page;
  CHECK_HAS(page, "<strong>Yes</strong>: ratio is 2.9");
  CHECK_HAS(page, "2.267");
  const auto old = nlohmann::json::parse(read_file(folder / "verdicts.json")).flatten();
  const auto rewritten = nlohmann::json::parse(verdicts_json(read_results(folder))).flatten();
  for (const auto& [field, value] : old.items()) {
    INFO(field);
    CHECK(rewritten.at(field) == value);
  }
}

TEST_CASE("verdicts of the second release keep their picture, and what limited the paper") {
  const Results old = read_results(source_path("tests/fixtures/verdicts-with-points"));
  const Charts picture = opening_picture(old.verdicts);
  REQUIRE(picture.size() == 2);
  CHECK(picture[1].y.categories == Labels{"the paper", "15 new seeds", "with the exact gradient"});
  CHECK_HAS(markdown_page(old), "With the exact one it is 1.6×.");
  CHECK(old.verdicts[0].origin() == Origin::Record);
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
  CHECK(count(dom, "<svg") == kCharts + kPanels);
  CHECK_HAS(dom, ">&lt;b&gt;&amp;\"x</text>");
  CHECK(count(read_file(out / "log"), "CONSOLE") == 0);
}

}  // namespace
}  // namespace qkspec::test
