// The four rows, the picture and the terminal, on verdicts that are made up to suit each case.
#include <sstream>

#include "bench/report/pages.hpp"
#include "bench/report/svg.hpp"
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
          .cell = "2.9×",
          .plotted = {{"the paper", 2.9, 2.4, 3.4}}};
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
          .cell = "Done exactly, it is less",
          .bearing = bearing,
          .plotted = std::move(plotted)};
}

TEST_CASE("a cell says how the headline figure fared, and whose evidence it was") {
  const auto row = [](const Verdicts& verdicts) { return summary(verdicts).at(0); };
  const Verdict author = slowdown(EvidenceKind::Author, Outcome::Reproduced);
  CHECK(row({author}) == "Symmetry slows learning. From the paper's data: Yes, 2.9×.");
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

TEST_CASE("only a question that limits the paper reaches the rows, and is drawn in orange") {
  const Verdict claim = slowdown(EvidenceKind::Author, Outcome::Reproduced);
  for (const Bearing bearing : {Bearing::Confirms, Bearing::Limits, Bearing::Open}) {
    const Verdicts verdicts{
        claim, question("penalty-gradient", Outcome::Supported, bearing, {{"exact", 1.6}})};
    const std::size_t limits = bearing == Bearing::Limits ? 1 : 0;
    CHECK(count(summary(verdicts)[0], "But: Done exactly, it is less.") == limits);
    CHECK(count(overall_answer(verdicts), "1 holds less widely") == limits);
    const std::string panel = to_svg(opening_picture(verdicts).at(0));
    CHECK(count(panel, ">limits the claim<") == limits);
    CHECK(count(panel, "comes from the method</text>") == limits);
    CHECK(count(verdicts_page({verdicts}, "none"), "Where the claims stop holding") == limits);
    CHECK_HAS(terminal_page({verdicts}), kBearings.of(bearing));
    CHECK(count(terminal_page({verdicts}), "supported") == 0);
  }
}

TEST_CASE("a question about text is shown as unmeasured until its runs come") {
  const std::string page = "<!-- qkspec: real-text --><!-- end -->";
  Verdicts verdicts{slowdown(EvidenceKind::Author, Outcome::Reproduced),
                    question("text-slowdown", Outcome::NotRun, {})};
  CHECK_HAS(to_svg(opening_picture(verdicts).at(0)), ">not measured yet<");
  CHECK_HAS(fill_in(page, "page", verdicts), "- Is it so? **Not measured**.");
  verdicts[1] = question("text-slowdown", Outcome::Supported, Bearing::Limits,
                         {{.row = "on real text", .value = 3.97, .glyph = Glyph::LowerBound}});
  const std::string panel = to_svg(opening_picture(verdicts).at(0));
  CHECK_HAS(panel, ">over 3.9×<");
  CHECK(count(panel, "not measured") == 0);
  CHECK_HAS(fill_in(page, "page", verdicts), "**Yes (limits)**: Done exactly, it is less.");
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
  CHECK(
      overall_answer({untested, slowdown(EvidenceKind::Replay, Outcome::Reproduced)}) ==
      "Our replays of the paper's runs bear out 1 of 2 headline claims, and 1 could not be tested.");
  Verdict limit = question("penalty-gradient", Outcome::Supported, Bearing::Limits);
  limit.inputs = {{.name = "mine.csv", .sha256 = "", .origin = Origin::Given}};
  CHECK_HAS(summary({slowdown(EvidenceKind::Author, Outcome::Reproduced), limit})[0],
            "it is less (with your tables).");
}

TEST_CASE("the terminal keeps to 40 lines of 100 columns, and --details drops no note") {
  Results results = read_results(source_path("results/reference"));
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
  CHECK_HAS(verdicts_page(results, "none"), "where contradicted was expected: A surprise.");
}

}  // namespace
}  // namespace qkspec::test
