// The README and the findings are written, not generated. Each figure and outcome that they quote
// is held here to the reference verdicts, so that a stale sentence fails.
#include <algorithm>
#include <cmath>
#include <sstream>

#include "bench/harness/expected.hpp"
#include "bench/report/pages.hpp"
#include "bench/report/svg.hpp"
#include "qk/table/csv.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/report/markup.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

using namespace bench;
constexpr EvidenceKind kAuthor = EvidenceKind::Author;
constexpr EvidenceKind kOwn = EvidenceKind::Own;

// On one line, so that a phrase is found wherever the page breaks it.
std::string prose_of(const char* page) {
  std::string text = read_file(source_path(page));
  std::ranges::replace(text, '\n', ' ');
  return text;
}

struct Reference {
  const Verdicts verdicts = read_results(source_path("results/reference")).verdicts;

  [[nodiscard]] const Verdict& of(std::string_view claim, EvidenceKind kind = kOwn) const {
    for (const Verdict& verdict : verdicts) {
      if (verdict.claim == claim && verdict.evidence == kind) return verdict;
    }
    fail("the reference has no verdict on {}; run make reference", claim);
  }
  [[nodiscard]] double figure(const std::string& claim, const std::string& check,
                              EvidenceKind kind = kOwn) const {
    return check_named(of(claim, kind), check).observed;
  }
  /// "**Yes**", as the README's table has it.
  [[nodiscard]] std::string answer(const std::string& claim, EvidenceKind kind = kOwn) const {
    return "**" + answer_to(of(claim, kind)) + "**";
  }
  /// Its answer and its cell, which the claim wrote from its figures.
  [[nodiscard]] std::string cell(const std::string& claim, EvidenceKind kind = kOwn) const {
    return answer(claim, kind) + ": " + of(claim, kind).cell;
  }
  [[nodiscard]] std::size_t slips() const { return slip_cells(verdicts).size() - 1; }
};

TEST_CASE_METHOD(Reference, "the README's answer and four rows say what the reference says") {
  const std::string readme = prose_of("README.md");
  CHECK(overall_answer(verdicts) ==
        "The paper's own data bear out 4 of 4 headline claims. "
        "Further evidence shows that 3 hold less widely than they sound.");
  CHECK_HAS(readme, "results are real, but three of its four headline claims hold less widely");
  for (const char* claim : {"causal-mask", "penalty-gradient"})
    CHECK(mark_of(of(claim)) == "limits");
  CHECK(mark_of(of("dense-co-emergence", kAuthor)) == "limits");
  CHECK(figure("causal-mask", "bert-base-uncased (encoder) score") > 2.0 / 3);
  for (const std::string& phrase : {
           fmt::format("| {} | {} |", cell("clustering", kAuthor), cell("clustering")),
           fmt::format("| {} | {} on the paper's models; undecided on our small ones |",
                       cell("co-emergence", kAuthor), answer("co-emergence")),
           fmt::format("step {} against {} |",
                       figure("dense-co-emergence", "signature onset", kAuthor),
                       figure("dense-co-emergence", "formation", kAuthor)),
           fmt::format("| {} | {} | |", cell("formation-delay", kAuthor), cell("formation-delay")),
           fmt::format("| {} | {} | {}.", cell("symmetry-slowdown", kAuthor),
                       cell("symmetry-slowdown"), of("penalty-gradient").cell),
           fmt::format("10 lesser claims hold too, and {} printed statistics", slips()),
       })
    CHECK_HAS(readme, phrase);
  CHECK_HAS(counts(verdicts), "Of the paper's 10 lesser claims, 10 hold.");
  CHECK(of("tables-from-weights").coverage == "3 of 7 models");
  CHECK_HAS(readme, "seven models we have measured three");
  CHECK(!of("late-suppression").ran());
  CHECK_HAS(readme, "so two claims rest on the author's data alone");

  std::istringstream words(readme);
  CHECK(std::distance(std::istream_iterator<std::string>(words), {}) < 1000);
}

TEST_CASE_METHOD(Reference, "what the README and the findings say of the runs on text is so") {
  const std::string readme = prose_of("README.md");
  const std::string essay = prose_of("docs/findings.md");
  const double early = figure("dense-co-emergence", "runs with onset/formation under 0.5");
  CHECK_HAS(readme, fmt::format("into them? {}, which {} the paper", answer("text-clustering"),
                                mark_of(of("text-clustering"))));
  CHECK_HAS(readme, fmt::format("induction? {}: it comes far earlier in {} of 5 runs",
                                answer("dense-co-emergence"), early));
  const auto slowdown = [&](const char* check) { return figure("text-slowdown", check); };
  const double unformed = 5 - slowdown("ape sym text runs that form");
  const double exact = slowdown("ape sym text denominator-live ratio");
  CHECK_HAS(readme, fmt::format("too? {}, and so much that it {} the paper",
                                answer("text-slowdown"), mark_of(of("text-slowdown"))));
  CHECK_HAS(readme, fmt::format("gives over {:.1f}×: {} of 5 runs had no induction head",
                                std::floor(10 * slowdown("ape sym text ratio, a lower bound")) / 10,
                                unformed));
  CHECK_HAS(readme, fmt::format("{} of 5 runs have no induction head by step 12,000", unformed));
  CHECK_HAS(readme, fmt::format("they are only {:.1f}× slower", exact));
  CHECK(std::abs(slowdown("ape free text mean formation step") - 3000) < 100);

  const auto rank = [&](const std::string& arm, const char* when) {
    return figure("text-clustering", arm + " free D_head percentile" + when);
  };
  const Check& gap = check_named(of("text-clustering"), "gap in D_head percentile");
  for (const std::string& phrase : {
           fmt::format("ends at {:.2f} with RoPE and {:.2f} without", rank("rope", ""),
                       rank("ape", "")),
           fmt::format("no gap is shown (95% interval {:.2f} to {:.2f})", gap.low, gap.high),
           fmt::format("{:.2f} against {:.2f} at step 1000", rank("rope", " at step 1000"),
                       rank("ape", " at step 1000")),
           fmt::format("half way to induction in {} of 5, and later", early),
           fmt::format("phase slows induction {:.1f}×", slowdown("rope imag text ratio")),
           fmt::format("{} of 5 runs have no induction head by step 12,000", unformed),
           fmt::format("{} do start to copy without such a head, {:.1f}× later",
                       slowdown("ape sym text runs that form, by icl_score alone"),
                       slowdown("ape sym text ratio, by icl_score alone")),
           fmt::format("which is {:.2f} or more for a model's top head",
                       figure("clustering", "a gap between the RoPE models and the rest at k = 1",
                              kAuthor)),
           fmt::format("all {} learn it, {:.1f}× later",
                       slowdown("ape sym text denominator-live runs that form"), exact),
       })
    CHECK_HAS(essay, phrase);
}

TEST_CASE_METHOD(Reference, "the findings quote the reference's figures") {
  const std::string essay = prose_of("docs/findings.md")
                                .substr(0, prose_of("docs/findings.md").find("## The full tables"));
  const Check& allowed =
      check_named(of("symmetry-slowdown"), "ratio that the paper's five seeds allow");
  const Check& exact = check_named(of("penalty-gradient"), "ratio with the true gradient");
  const double ours = figure("symmetry-slowdown", "ratio");
  CHECK((allowed.low < ours && ours < allowed.observed));
  for (const Check& check : of("tables-from-weights").checks) {
    if (check.kind == CheckKind::Conclusion) CHECK(check.observed < 1e-4);
  }
  for (const char* claim : {"formation-delay", "rerouting", "controlled-clustering"})
    CHECK(answer(claim) == "**Yes**");
  CHECK(figure("causal-mask", "the gap at k = 1") < 0);
  for (std::size_t row = 1; row <= slips(); ++row)
    CHECK(slip_cells(verdicts)[row][0] == "formation-delay");
  CHECK_HAS(of("dense-co-emergence", kAuthor).reason, "does not stand out by D_head at formation");
  const std::string masks = of("causal-mask").finding;
  const std::size_t ranges = masks.find(", ") + 2;
  const auto dense = [&](const char* check) {
    return figure("dense-co-emergence", check, kAuthor);
  };
  for (
      const std::string& phrase : {
          fmt::format("and {} of them learn induction at the very step",
                      figure("runs-from-seeds", "runs at the author's step")),
          fmt::format("On {} of them, every", std::stoi(of("formation-delay").coverage)),
          fmt::format(
              "slows it {:.1f}×, a little under the printed {:.1f}×, but inside the range of {:.1f}× to {:.1f}×",
              ours, allowed.observed, allowed.low, allowed.high),
          fmt::format("We found {} slips", slips()),
          masks.substr(ranges, masks.find(';') - ranges),
          fmt::format("heads (p = {:.2g})",
                      figure("controlled-clustering", "ape free D_head percentile p")),
          fmt::format("learned positions, {:.2f} against {:.2f}",
                      figure("controlled-clustering", "rope free D_head"),
                      figure("controlled-clustering", "ape free D_head")),
          fmt::format("both at step {} of Pythia's",
                      figure("co-emergence", "signature onset", kAuthor)),
          fmt::format("already stands out at step {}.",
                      figure("co-emergence", "pythia-410m signature onset by D_head", kAuthor)),
          fmt::format("from step {}, and induction forms at step {}.", dense("signature onset"),
                      dense("formation")),
          fmt::format("by step {}, against {} for the phase", dense("half of the rise in prev"),
                      dense("half of the rise in rope_imag_frac")),
          fmt::format("the slowdown is {:.1f}× (95% interval {:.1f}× to {:.1f}×)", exact.observed,
                      exact.low, exact.high),
          fmt::format("Our {} language models", of("clustering").plotted.size()),
          fmt::format("cannot give a p under {:.2g}.", figure("clustering", "least possible p")),
          fmt::format("give {:.2g} as models, and {:.2g} as families",
                      figure("clustering", "p over models", kAuthor),
                      figure("clustering", "p over families", kAuthor)),
      })
    CHECK_HAS(essay, phrase);
}

TEST_CASE_METHOD(Reference, "the generated parts are not stale; if they are, run make reference") {
  Verdicts doctored = verdicts;
  for (Verdict& verdict : doctored) verdict.outcome = bench::Outcome::Contradicted;
  const std::string page = read_file(source_path("docs/findings.md"));
  CHECK((fill_in(page, "findings", verdicts) == page));
  CHECK((fill_in(page, "findings", doctored) != page));
  CHECK((to_svg(opening_picture(verdicts), 2) ==
         read_file(source_path("results/reference/picture.svg"))));
  for (const Verdict& now :
       judge({{"evidence", {"own"}}, {"claim", {"clustering", "formation-delay"}}})) {
    const Chart& chart = now.charts.at(0);
    CHECK(
        (to_svg(chart) == read_file(source_path("results/reference/" + chart.file + "-own.svg"))));
  }
  const Scratch scratch;
  write_expected(scratch / "expected.csv", verdicts);
  CHECK(read_file(scratch / "expected.csv") == to_csv(read_csv(source_path("data/expected.csv"))));
}

}  // namespace
}  // namespace qkspec::test
