// The report of a user's own tables, and the charts that it is made of.
#include <cmath>
#include <random>
#include <sstream>

#include "bench/report/pages.hpp"
#include "bench/report/scale.hpp"
#include "bench/report/svg.hpp"
#include "bench/report/text.hpp"
#include "qk/table/csv.hpp"
#include "qk/train/recipe.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/report/markup.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

using namespace bench;

// Two layers of three heads, in which only head 1.2 does anything.
Table small_scan(const std::string& revision, double prev, double ind = 0.005) {
  Table heads("heads");
  for (const double layer : {0, 1}) {
    for (const double head : {0, 1, 2}) {
      const bool active = layer == 1 && head == 2;
      heads.append({{"model", "mine"},
                    {"revision", revision},
                    {"family", "gpt2"},
                    {"positions", "ape"},
                    {"layer", layer},
                    {"head", head},
                    {"D_head", 0.6 - 0.01 * head},
                    {"dir_frac", 0.7},
                    {"prev", active ? prev : 0.01},
                    {"ind", active ? ind : 0.001},
                    {"induction_loss", 6.0},
                    {"icl_score", -0.14 * prev}});
    }
  }
  return heads;
}

Table spectrum_of_head(double imaginary) {
  Table values("eigenvalues");
  for (const double sign : {1, -1})
    values.append({{"model", "mine"},
                   {"revision", "main"},
                   {"layer", 1.0},
                   {"head", 2.0},
                   {"re", 0.5},
                   {"im", sign * imaginary},
                   {"null_re", 0.1},
                   {"null_im", sign * 0.1}});
  return values;
}

TEST_CASE("a map's colours are absolute, so the best of nothing stays pale") {
  const auto shade = [](double ind) {
    const std::string page = draw_tables({small_scan("main", 0.9, ind)}).page;
    return shade_of(chart_in(page, "Induction attention (ind)"), "1.2");
  };
  CHECK(shade(0.005) < 0.1);
  CHECK(shade(0.9) > 0.85);
}

TEST_CASE("a series shows its heads forming, on axes that do not magnify noise") {
  Table series = small_scan("step100", 0.3);
  series.append(small_scan("step0", 0.01));
  series.append(small_scan("step200", 1));
  const std::string page = draw_tables({series}).page;
  const std::string prev = chart_in(page, "Attention on the previous token through training");
  CHECK(prev.find(">head 1.2<") < prev.find(">head 0.0<"));
  CHECK_HAS(chart_in(page, "Induction attention through training"), ">1</text>");
  CHECK_HAS(chart_in(page, "Learning from the context"), ">-4</text>");
  CHECK(count(page, "<h2>mine at step") == 1);
  CHECK(count(draw_tables({series, series}).page, " through training</h2>") == 2);
  const std::string with_final = draw_tables({small_scan("main", 1), series}).page;
  CHECK_HAS(with_final, "mine at main has the same spectra as at step200");
  CHECK(count(with_final, "What changed") == 0);
}

TEST_CASE("two models of one shape get a map of what changed, even under one name") {
  const Table base = small_scan("main", 0.9);
  const std::string page = draw_tables({base, small_scan("main", 0.4)}).page;
  CHECK_HAS(page, "What changed from mine to mine (2)");
  CHECK_HAS(page, "<tr><td>1.2</td><td>0.900 → 0.400</td>");
  CHECK(count(page, "→") == 4);  // no other head is listed
  const std::string map = chart_in(page, "Change in attention on the previous token");
  CHECK_HAS(map, "<title>1.2: -0.5</title>");
  CHECK(shade_of(map, "1.2") > 0.9);
  CHECK(shade_of(map, "0.0") < 0.1);
  const std::string slight = draw_tables({base, small_scan("main", 0.901)}).page;
  CHECK(shade_of(chart_in(slight, "Change in attention"), "1.2") < 0.1);
  CHECK_HAS(draw_tables({base, base}).page, "No head differs");
  const Table one_layer = base.select(std::vector<std::size_t>{0, 1, 2});
  CHECK_HAS(draw_tables({base, one_layer}).page, "so no map compares them");

  const Scratch scratch;
  write_file(scratch / "a.csv", to_csv(base));
  write_file(scratch / "b.csv", to_csv(small_scan("main", 0.4)));
  CHECK_HAS(tables_page({scratch / "a.csv", scratch / "b.csv"}).page, "0.900 → 0.400");
  CHECK(count(tables_page({scratch / "a.csv", scratch / "a.csv"}).page, "What changed") == 0);
}

TEST_CASE("models of different widths are neither compared nor drawn as a series") {
  const std::string column = GENERATE("width", "head_width", "rank");
  const auto page = [&](const char* first, const char* second, double size) {
    std::vector<Table> tables{small_scan(first, 0.9), small_scan(second, 0.4)};
    tables[0].set(column, std::vector(tables[0].rows(), 64.0));
    tables[1].set(column, std::vector(tables[1].rows(), size));
    return draw_tables(tables).page;
  };
  CHECK(count(page("main", "main", 64), "What changed") == 1);
  CHECK(count(page("main", "main", 128), "What changed") == 0);
  CHECK(count(page("1", "2", 64), " through training</h2>") == 1);
  CHECK(count(page("1", "2", 128), " through training</h2>") == 0);
}

TEST_CASE("eigenvalues are drawn beside their null, and only for the scan that they follow") {
  const Table heads = small_scan("main", 0.9);
  const std::string alone = draw_inspection(heads, spectrum_of_head(2), {}).fragment;
  CHECK_HAS(chart_in(alone, "The eigenvalues of head 1.2"), ">its null<");
  const std::string both = draw_tables({heads, heads, spectrum_of_head(2)}).page;
  CHECK(both.find("The eigenvalues of head") > both.find("<h2>mine (2) at main"));
  CHECK_HAS(draw_tables({spectrum_of_head(2), heads}).page, "eigenvalues in place 1 are not drawn");
  CHECK_FAILS(draw_tables({spectrum_of_head(2)}), "no heads, effects or run table");
}

TEST_CASE("a fragment styles nothing outside itself") {
  const std::string fragment = draw_tables({small_scan("main", 0.1)}).fragment;
  CHECK(fragment.starts_with("<div class=\"qkspec"));
  for (const char* unwanted : {"<html", "<script", " id=", "body{"})
    CHECK(count(fragment, unwanted) == 0);
  CHECK(count(fragment, "<style>") == 1);
  std::istringstream rules(scoped_style());
  for (std::string rule; std::getline(rules, rule);) {
    // A comma outside brackets would start a selector that has no scope.
    int depth = 0;
    for (const char c : rule.substr(0, rule.find('{'))) {
      depth += c == '(' ? 1 : c == ')' ? -1 : 0;
      CHECK((c != ',' || depth > 0));
    }
  }
}

// A model of one layer and two heads, of which 0.1 learns to look back.
Table text_run(const std::string& text, double last_ind) {
  Recipe recipe = train::text_recipe(Positions::Rope, train::Arm::Free);
  recipe.shape.layers = 1;
  recipe.shape.heads = 2;
  recipe.text->name = text;
  recipe.text->digest[0] = text[0];
  Table run(text);
  for (const double step : {0, 50, 100}) {
    const double done = step / 100;
    Row row = train::label_columns(recipe);
    row.insert(row.end(), {{"step", step},
                           {"loss", 7 - 3 * done},
                           {"held_out_loss", 7 - 2 * done},
                           {"icl_score", -3 * done},
                           {"prev_best", done},
                           {"ind_best", last_ind * done},
                           {"penalty", 0.0}});
    for (const char* measure : {"prev", "ind", "dir_frac", "D_head", "rope_imag_frac"}) {
      row.emplace_back(measure + std::string("_0_0"), 0.1);
      row.emplace_back(measure + std::string("_0_1"), done / 2);
    }
    std::ranges::copy(train::setting_columns(recipe), std::back_inserter(row));
    run.append(row);
  }
  return run;
}

TEST_CASE("runs on text are drawn with their losses, their induction and their top heads") {
  const std::string page = draw_tables({text_run("a.txt", 0.3), text_run("b.txt", 0.1)}).page;
  CHECK_HAS(page, "on a.txt</td><td>100</td>");
  CHECK_HAS(page, "on b.txt</td><td>not by 100</td>");  // its score falls, but it has no such head
  for (const char* title :
       {"The training loss", "The loss on held-out text", "Learning from the context"})
    CHECK_HAS(chart_in(page, title), "on b.txt<");
  for (const char* title : {"Rotation through training", "Rotary phase through training"}) {
    const std::string chart = chart_in(page, title);
    CHECK(chart.find(">head 0.1<") < chart.find(">head 0.0<"));
  }
  CHECK(count(page, "banned pattern") + count(page, "paper's task") == 0);
}

TEST_CASE_METHOD(Workbench, "runs, effects and a series are drawn") {
  const Path folder = save(synthetic_tables());
  const std::string runs = tables_page({folder / "ape sym 0.csv", folder / "ape free 4.csv"}).page;
  CHECK_HAS(runs, "<td>learned positions, seed 4</td><td>700</td>");
  CHECK_HAS(chart_in(runs, "The loss on what can be copied"), ">penalty sym<");
  CHECK(count(tables_page({folder / "effects-gpt2.csv"}).page, "<title>11.11: ") == 3);
  const std::string all = report_page({folder}).page;
  CHECK_HAS(all, "pythia-410m through training</h2>");
  CHECK_HAS(all, "pythia-410m at step143000</h2>");
  CHECK(count(all, "at step512</h2>") == 0);
}

TEST_CASE_METHOD(Workbench, "a user's model is drawn from its scan") {
  const Path model = scratch / kAwkward;
  std::filesystem::copy(source_path("tests/fixtures/models/llama"), model);
  REQUIRE(run({"qkspec", "scan", model, "--sequences", "2", "--null", "2", "-o", scratch / "h.csv"})
              .status == 0);
  const std::string page = tables_page({scratch / "h.csv", scratch / "h.kernels.csv"}).page;
  CHECK(count(page, "<title>1.3: ") == 5);
  CHECK_HAS(page, "The eigenvalues of head");
  CHECK(count(page, "<b>") == 0);
  std::filesystem::remove(scratch / "h.kernels.csv");
  CHECK_HAS(tables_page({scratch / "h.csv"}).page, "Spectra or kernels are missing");
  CHECK_FAILS(tables_page({scratch / "h.eigenvalues.csv"}), "holds no verdicts, and no heads");
}

TEST_CASE("what XML cannot hold is replaced, and the rest of a name is kept") {
  CHECK(escape_xml("a\xEF\xBF\xBE-\xEF\xBF\xBF-\xFF-\xC3-é😀<\x01") == "a�-�-�-�-é😀&#60; ");
  CHECK(escape_markdown(" > p < 1 > <b> &#60; ") == " &#62; p < 1 > &#60;b&#62; &#38;#60; ");
}

TEST_CASE("broken lines fit their width, and lose no letter") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::string text;
    for (auto length = random() % 60; length > 0; --length)
      text += std::array{"a", "-", "é", "→", " "}[random() % 5];
    const std::size_t width = 1 + random() % 12;
    std::string joined;
    for (const std::string& line : break_lines(text, width)) {
      CHECK(letters(line) <= width);
      joined += line;
    }
    std::erase(text, ' ');
    std::erase(joined, ' ');
    CHECK(joined == text);
  }
}

TEST_CASE("scales have round ticks, and no place for what they cannot show") {
  Scale linear({"x"}, {0, 0.97, kMissing}, false);
  linear.span(0, 108);
  CHECK_NEAR(linear(0.97), 104, 1e-9);
  CHECK(linear.ticks.size() == 6);
  CHECK(Scale({.label = "count", .whole = true}, {0, 2}, false).ticks.size() == 3);
  CHECK(linear.ticks[3].second == "0.6");
  const Scale logarithmic({"x", true}, {0, 1, 143000}, false);
  CHECK(logarithmic.ticks.back().second == "100000");
  CHECK(std::isnan(logarithmic(0)));
  CHECK(count(to_svg({"flat", {"x"}, {"y"}, {{"", Mark::Line, 0, {1, 1, 2}, {5, 5, kMissing}}}}),
              "nan") == 0);
}

}  // namespace
}  // namespace qkspec::test
