// The four rows, the picture and the terminal, on verdicts that are made up to suit each case.
#include <sstream>

#include <set>
#include "bench/report/pages.hpp"
#include "bench/report/summary.hpp"
#include "bench/report/svg.hpp"
#include "bench/report/text.hpp"
#include "tests/report/markup.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

using namespace bench;
using bench::Outcome;

Verdict slowdown(EvidenceKind evidence, Outcome outcome, bool headline_matches = true) {
  return {.claim = "symmetry-slowdown",
          .statement = "Symmetry slows learning.",
          .evidence = evidence,
          .outcome = outcome,
          .checks = {{.name = "ratio", .kind = CheckKind::Figure, .passed = headline_matches}},
          .headline = "ratio",
          .headline_claim = true,
          .brief = "2.9×",
          .plotted = {{"the paper", 2.9, 2.4, 3.4}},
          .panel = Panel{"Slowdown", "times", Panel::Scale::Ratios}};
}

Verdict question(const std::string& id, Outcome outcome, std::optional<Bearing> bearing,
                 std::vector<Plotted> plotted = {}) {
  return {.claim = id,
          .statement = "Is it so?",
          .evidence = EvidenceKind::Own,
          .question = true,
          .outcome = outcome,
          .bears_on = "symmetry-slowdown",
          .finding = bearing ? "it is 1.6×" : "",
          .bearing = bearing,
          .plotted = std::move(plotted),
          .highlight = bearing == Bearing::Limits ? "Done exactly, it is less" : ""};
}

TEST_CASE("a cell says how the headline figure fared, and whose evidence it was") {
  const auto row = [](const Verdicts& verdicts) { return opening_sentences(verdicts).at(0); };
  const Verdict author = slowdown(EvidenceKind::Author, Outcome::Reproduced);
  CHECK(row({author}) == "Symmetry slows learning. On its own data: Yes, 2.9×.");
  CHECK_HAS(row({slowdown(EvidenceKind::Author, Outcome::NumbersDiffer)}), "Yes, 2.9×.");
  CHECK_HAS(row({slowdown(EvidenceKind::Author, Outcome::NumbersDiffer, false)}), "Partly");
  CHECK_HAS(row({slowdown(EvidenceKind::Own, Outcome::NumbersDiffer)}), "lesser figures differ");
  CHECK_HAS(row({slowdown(EvidenceKind::Own, Outcome::Inconclusive)}), "Undecided");
  CHECK_HAS(row({author, slowdown(EvidenceKind::Replay, Outcome::Contradicted)}),
            "In our replay of its runs: No");
  const Verdicts offline{slowdown(EvidenceKind::Author, Outcome::NotRun),
                         slowdown(EvidenceKind::Printed, Outcome::Consistent)};
  CHECK_HAS(row(offline), "Consistent, only its printed numbers were tested");
  CHECK(overall_answer(offline).empty());
  CHECK_HAS(row({slowdown(EvidenceKind::Printed, Outcome::NumbersDiffer)}), "Mostly consistent");
  Verdict altered = author;
  altered.inputs = {{.name = "a.parquet", .sha256 = "", .origin = Origin::Author, .pinned = false}};
  CHECK_HAS(row({altered}), "on tables that differ from the author's");
}

TEST_CASE("every output shows a finding that survived, and a colour says only whose data it is") {
  const Verdict claim = slowdown(EvidenceKind::Author, Outcome::Reproduced);
  std::set<std::string> pictures;
  for (const Bearing bearing : {Bearing::Confirms, Bearing::Limits}) {
    const Results results{
        {claim, question("penalty-gradient", Outcome::Supported, bearing, {{"exact", 1.6}})}};
    for (const std::string& page : {markdown_page(results), verdicts_page(results, "none").page})
      CHECK(count(page, "Done exactly, it is less.") == (bearing == Bearing::Limits ? 1 : 0));
    CHECK_HAS(terminal_page(results), kBearings.of(bearing) + " the paper");
    CHECK(count(terminal_page(results), "supported") == 0);
    pictures.insert(to_svg(opening_picture(results.verdicts).at(0)));
  }
  CHECK(pictures.size() == 1);
}

TEST_CASE("a bound is drawn as one, and a question on text fills its own marker") {
  const Verdicts verdicts{
      slowdown(EvidenceKind::Author, Outcome::Reproduced),
      question("text-slowdown", Outcome::Supported, Bearing::Confirms,
               {{.row = "on real text", .value = 3.97, .glyph = Glyph::LowerBound}}),
      question("full-ban", Outcome::NotRun, {})};
  const std::string panel = to_svg(opening_picture(verdicts).at(0));
  for (const char* words : {">over 3.9×<", "stopped before learning", ">2×<"})
    CHECK_HAS(panel, words);
  const std::string page = fill_in("<!-- qkspec: real-text --><!-- end -->", "page", verdicts);
  CHECK_HAS(page, "**Yes**: it is 1.6×");
  CHECK(count(page, "Is it so?") == 1);
}

TEST_CASE("each renderer keeps text as text, in every kind of block") {
  TextTable table;
  table.add({kAwkward});
  table.rows.push_back({{kAwkward, kAwkward, kAwkward}});
  const Document inner{Heading{2, kAwkward, kAwkward}, Paragraph{kAwkward}, List{{kAwkward}},
                       Verbatim{kAwkward}, table};
  const Document document{Fold{kAwkward, inner}, Columns{{inner}}};
  CHECK(count(to_html(kAwkward, document).page, "<b>") == 0);
  CHECK(count(to_markdown(document), "<b>") == 0);
  CHECK(count(to_markdown(document), "&#60;b&#62;") == 15);
  CHECK(count(to_terminal(document), kAwkward) == 15);
}

TEST_CASE("a page is filled at every marker, and never past the next one") {
  const Verdicts verdicts{slowdown(EvidenceKind::Author, Outcome::Reproduced)};
  const std::string block = "<!-- qkspec: summary -->stale<!-- end -->";
  CHECK(count(fill_in(block + " prose " + block, "page", verdicts), "stale") == 0);
  CHECK_FAILS(fill_in("<!-- qkspec: slips --> prose " + block, "page", verdicts),
              "has no <!-- end");
  CHECK_FAILS(fill_in(block + "\n<!-- qkspec: question -->", "page", verdicts), "unknown marker");
}

TEST_CASE("the answer says what could not be tested, and a limit whose tables it rests on") {
  Verdict untested = slowdown(EvidenceKind::Author, Outcome::NotRun);
  untested.claim = "clustering";
  CHECK_HAS(overall_answer({untested, slowdown(EvidenceKind::Replay, Outcome::Reproduced)}),
            "in our replay of its runs, one holds, and one has no evidence here.");
  Verdict limit = question("penalty-gradient", Outcome::Supported, Bearing::Limits);
  limit.inputs = {{.name = "mine.csv", .sha256 = "", .origin = Origin::Given}};
  CHECK_HAS(highlights({limit}).at(0), "it is less (with your tables).");
}

TEST_CASE("the terminal keeps to 40 lines of 100 columns, and --details drops no note") {
  Results results = read_results(source_path("results/reference"));
  for (Verdict& verdict : results.verdicts) verdict.expected = verdict.outcome;
  for (const int notes : {0, 50}) {
    results.notes.assign(notes, "One of your tables was not used.");
    std::istringstream page(terminal_page(results));
    std::size_t lines = 2;  // that name the report
    for (std::string line; std::getline(page, line); ++lines) CHECK(letters(line) <= 100);
    CHECK(lines <= 40);
  }
  CHECK_HAS(terminal_page(results), "--details prints them all");
  const std::string details = terminal_page(results, true);
  CHECK(count(details, "was not used") == 50);
  CHECK_HAS(details, "Do the author's tables follow from the public weights?");
  results.verdicts.back().expected = Outcome::Contradicted;
  results.verdicts.back().reason = "A surprise.";
  CHECK_HAS(terminal_page(results), "surprise.");
  CHECK_HAS(verdicts_page(results, "none").page, "where contradicted was expected: A surprise.");
}

}  // namespace
}  // namespace qkspec::test
