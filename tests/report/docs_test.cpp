// The README and the findings are written, not generated. Their words are free, but each figure
// that they quote must be one that the reference verdicts give, so that a stale sentence fails.
// The page of claims is generated, and must be current. Every link to the manual must lead
// somewhere.
#include <algorithm>
#include <cctype>
#include <cmath>
#include <regex>
#include <set>
#include <sstream>

#include "bench/claims/all.hpp"
#include "bench/harness/expected.hpp"
#include "bench/report/pages.hpp"
#include "bench/report/summary.hpp"
#include "bench/report/svg.hpp"
#include "qk/table/csv.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/manual.hpp"

namespace qkspec::test {
namespace {

using namespace bench;
using Figures = std::set<std::string>;
constexpr EvidenceKind kAuthor = EvidenceKind::Author;
constexpr EvidenceKind kOwn = EvidenceKind::Own;

Labels matches(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

// The numbers in prose, with any × but no commas. Addresses, code and the names of models have
// none.
Figures figures_in(const std::string& page) {
  const std::regex others(
      R"(```[^`]*```|\]\([^)]*\)|https:\S*|<[^>]*>|[A-Z][A-Za-z-]*-?\d[\w.-]*|Debian 12 or 13|95%|,|\| \d\.)");
  const Labels found = matches(std::regex_replace(page, others, ""), R"((\d+(?:\.\d+)?(?:×)?))");
  return {found.begin(), found.end()};
}

std::ptrdiff_t words_in(const std::string& page) {
  std::istringstream words(page);
  return std::distance(std::istream_iterator<std::string>(words), {});
}

struct Reference {
  const Verdicts verdicts = read_results(source_path("results/reference")).verdicts;
  Figures held;

  [[nodiscard]] const Verdict& of(std::string_view claim, EvidenceKind kind = kOwn) const {
    for (const Verdict& verdict : verdicts) {
      if (verdict.claim == claim && verdict.evidence == kind) return verdict;
    }
    fail("the reference has no verdict on {}; run make reference", claim);
  }
  [[nodiscard]] double value(const char* claim, const std::string& check,
                             EvidenceKind kind = kOwn) const {
    return check_named(of(claim, kind), check).observed;
  }
  [[nodiscard]] const std::vector<Choice>& choices(const char* claim, std::size_t kind) const {
    return of(claim).sensitivity.at(kind).choices;
  }
  /// The page may quote these values, to so many decimals.
  void hold(int decimals, const std::vector<double>& values, const char* unit = "") {
    for (const double one : values) held.insert(fmt::format("{:.{}f}{}", one, decimals, unit));
  }
  /// It may quote the figures of a verdict's own words.
  void hold(const std::string& words) { held.merge(figures_in(words)); }

  void hold_first_screen() {
    for (const char* claim :
         {"clustering", "co-emergence", "formation-delay", "symmetry-slowdown"}) {
      hold(of(claim, kAuthor).brief);
      hold(of(claim).coverage);
    }
    hold(1,
         {value("symmetry-slowdown", "ratio"),
          value("penalty-gradient", "ratio with the true gradient, new seeds"),
          value("text-slowdown", "ape sym text denominator-live ratio")},
         "×");
    hold(0, {static_cast<double>(of("clustering").plotted.size())});
  }
  void check_figures(const std::string& page) const {
    for (const std::string& figure : figures_in(page)) {
      INFO("no verdict gives the figure " << figure);
      CHECK(held.contains(figure));
    }
  }
};

TEST_CASE_METHOD(Reference, "the README's first screen has the reference's answers and figures") {
  const std::string readme = read_file(source_path("README.md"));
  const std::string screen = readme.substr(0, readme.find("\n## "));
  Labels answers;
  for (const Verdicts& one : by_claim(verdicts)) {
    for (const EvidenceKind kind : {kAuthor, kOwn}) {
      if (one[0].headline_claim) answers.push_back(kAnswers.of(on_evidence(one, kind)->answer()));
    }
  }
  CHECK(matches(screen, R"(\| \*\*([^*]+)\*\*)") == answers);
  CHECK(matches(screen, R"(\n(- \*\*))").size() == highlights(verdicts).size());
  hold_first_screen();
  check_figures(screen);
  CHECK(figures_in("**Yes**: 1,000 steps, 2.7× in Phi-1.5") == Figures{"1000", "2.7×"});
  CHECK(words_in(readme) < 1000);
}

TEST_CASE_METHOD(Reference, "the findings quote the reference's figures") {
  hold_first_screen();
  const char* gradient = "penalty-gradient";
  const Check& exact = check_named(of(gradient), "ratio with the true gradient, new seeds");
  hold(1, {exact.low, exact.high, value(gradient, "ratio with the true gradient")}, "×");
  hold(1, {value("symmetry-slowdown", "ratio", kAuthor)});
  hold(0, {value("runs-from-seeds", "runs at the author's step"),
           static_cast<double>(slip_rows(verdicts).rows.size() - 1),
           static_cast<double>(lesser_rows(verdicts).rows.size() - 2)});
  for (const char* claim : {"text-slowdown", "size-fingerprint", "causal-mask"})
    hold(of(claim).finding);
  hold(of("text-clustering").rule);
  hold(1, {value("text-slowdown", "ape sym text ratio, by icl_score alone")}, "×");
  for (const char* measure : {"size", "rotation"}) {
    for (const char* whose : {"our language", "the author's"})
      hold(2,
           {value("size-fingerprint", fmt::format("gap by {} among {} models", measure, whose))});
  }
  hold(2, {value("size-fingerprint", "the author's llama-3-8b top head"),
           value("clustering", "microsoft/phi-1_5 score"),
           value("clustering", "EleutherAI/gpt-neo-125m score")});
  for (const char* measure : {"rope_imag_frac", "D_head", "prev_on_one_probe"})
    hold(1, {value("head-triage", fmt::format("mean heads found by {}, of 5", measure))});
  hold(0, {value("head-triage", "seconds for the weights"),
           value("head-triage", "seconds for one probe")});
  hold(1, {value("clustering", "least possible p")});
  hold(std::ranges::find(choices("clustering", 1), kFails, &Choice::holds)->label);
  hold(3, {value("controlled-clustering", "ape free D_head percentile p")});
  for (const int step : {1500, 6000}) {
    const auto rank = [&](const char* arm) {
      return value(
          "controlled-clustering",
          fmt::format("{} free D_head percentile, the author's runs at step {}", arm, step));
    };
    hold(2, {rank("rope") - rank("ape")});
  }
  const std::vector<Choice>& ends = choices("text-clustering", 0);
  hold(0, {static_cast<double>(ends.size()),
           static_cast<double>(std::ranges::count(ends, kUndecided, &Choice::holds)),
           value("dense-co-emergence", "signature onset", kAuthor),
           value("dense-co-emergence", "formation", kAuthor)});
  hold("from the author's companion note: 1.3× and 160");
  const std::string essay = read_file(source_path("docs/findings.md"));
  check_figures(essay);
  CHECK(words_in(essay) < 1100);
}

// If one of these fails, the sentences that rest on it must be written again.
TEST_CASE_METHOD(Reference, "what the two pages say without a figure is so") {
  for (const char* claim : {"penalty-gradient", "size-fingerprint", "text-slowdown"}) {
    CAPTURE(claim);
    CHECK((of(claim).outcome == bench::Outcome::Supported && of(claim).survives == true));
  }
  for (const char* claim :
       {"causal-mask", "controlled-clustering", "text-clustering", "dense-co-emergence"}) {
    CAPTURE(claim);
    CHECK((of(claim).bearing == Bearing::Open && of(claim).survives != true));
  }
  for (const Verdict& verdict : verdicts) {
    if (!verdict.question && !verdict.headline_claim && verdict.ran())
      CHECK((verdict.answer() == Answer::Yes) == (&verdict != &of("head-triage")));
  }
  CHECK(value("tables-from-weights", "largest difference") < 1e-4);
  CHECK(value("head-triage", "microsoft/phi-1_5 area by rope_imag_frac") < 0.5);
  CHECK(of("clustering").sensitivity.at(0).count(kFails) == 1);
  CHECK(of("causal-mask").sensitivity.at(0).count(kFails) == 5);
  CHECK(value("symmetry-slowdown", "former rule: 1 if our interval holds the printed ratio") == 0);
  CHECK(!of("late-suppression").ran());
  CHECK(of("co-emergence", kAuthor).sensitivity.at(0).count(kFails) == 1);
  CHECK(
      value(
          "penalty-gradient",
          "last ind_best with the paper's gradient, with 4 heads, context 128, batch 16 and rate 0.003") <
      0.25);
}

TEST_CASE_METHOD(Reference, "the reference is not stale; if it is, run make reference") {
  CHECK((to_svg(opening_picture(verdicts), 2) ==
         read_file(source_path("results/reference/picture.svg"))));
  for (const Verdict& now : judge(
           {{"evidence", {"own"}}, {"claim", {"clustering", "formation-delay", "head-triage"}}})) {
    const Chart& chart = now.charts.at(0);
    CHECK(
        (to_svg(chart) == read_file(source_path("results/reference/" + chart.file + "-own.svg"))));
  }
  const Scratch scratch;
  write_expected(scratch / "expected.csv", verdicts);
  CHECK(read_file(scratch / "expected.csv") == to_csv(read_csv(source_path("data/expected.csv"))));
  const std::map<std::string, std::string> digests = read_expected({}, {}).digests;
  CHECK((read_expected(scratch / "expected.csv", {}).digests == digests));
}

TEST_CASE("the page of claims has each rule as its file states it; if not, run make reference") {
  Verdicts current;
  for (const Claim& claim : select_claims({})) {
    current.push_back({.claim = claim.id,
                       .statement = claim.statement,
                       .rule = claim.rule,
                       .question = claim.question,
                       .headline_claim = claim.headline_claim});
  }
  const std::string page = read_file(source_path("docs/claims.md"));
  CHECK((fill_in(page, "docs/claims.md", current) == page));
  for (const Verdict& verdict : current) CHECK_HAS(page, "\n### " + verdict.claim + "\n");
}

TEST_CASE("the manual can be read in an hour") {
  std::ptrdiff_t words = 0;
  for (const Path& page : manual_pages()) words += words_in(read_file(page));
  CHECK(words <= 14000);
}

// As GitHub names a page's headings.
Labels anchors_of(const Path& page) {
  Labels anchors;
  for (const std::string& heading : matches('\n' + read_file(page), R"(\n#+ (.*))")) {
    std::string& anchor = anchors.emplace_back();
    for (const unsigned char c : heading) {
      if (c == ' ' || c == '-') anchor += '-';
      if (std::isalnum(c) != 0 || c == '_') anchor += static_cast<char>(std::tolower(c));
    }
  }
  return anchors;
}

TEST_CASE("every link in the manual leads to a file, and to a heading in it") {
  Paths pages = manual_pages();
  for (const char* page : {"CHANGELOG.md", "qk/eig/README.md", "stats/README.md"})
    pages.push_back(source_path(page));
  std::size_t checked = 0;
  for (const Path& page : pages) {
    for (const std::string& link : matches(read_file(page), R"(\]\((?!https:)([^)]*)\))")) {
      INFO(page << " links to " << link);
      const std::size_t mark = link.find('#');
      const Path file = mark == 0 ? page : page.parent_path() / link.substr(0, mark);
      REQUIRE(exists(file));
      if (mark != std::string::npos)
        CHECK(std::ranges::count(anchors_of(file), link.substr(mark + 1)) == 1);
      ++checked;
    }
  }
  CHECK(checked > 50);
}

TEST_CASE("every page that the code names exists") {
  Paths files{source_path("Makefile")};
  for (const char* folder : {"bench", "cli", "python", "qk", "scripts", "stats", "workflow"}) {
    for (const Path& file : std::filesystem::recursive_directory_iterator(source_path(folder))) {
      if (is_regular_file(file) && file.extension() != ".pyc") files.push_back(file);
    }
  }
  std::size_t checked = 0;
  for (const Path& file : files) {
    const std::string text = read_file(file);
    for (std::size_t at = 0; (at = text.find("docs/", at)) != std::string::npos; ++at) {
      for (const std::string& page : matches(text.substr(at, 40), R"(^(docs/[\w-]+\.md))")) {
        INFO(file << " names " << page);
        CHECK(exists(source_path(page)));
        ++checked;
      }
    }
  }
  CHECK(checked > 3);
}

}  // namespace
}  // namespace qkspec::test
