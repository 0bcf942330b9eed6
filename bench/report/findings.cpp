#include "bench/report/findings.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "bench/report/sentences.hpp"

namespace qkspec::bench {
namespace {

std::string entry(const Verdicts& one) {
  std::string out = fmt::format("\n**{}.** {}", one[0].claim, escape_markdown(claim_sentence(one)));
  for (const Verdict& verdict : one) {
    std::string weak;
    for (const Sensitivity& s : verdict.sensitivity)
      weak += weak_points(s).empty() ? "" : ' ' + weak_points(s);
    // A replay only repeats what the author's tables show.
    if (!weak.empty() && verdict.evidence != EvidenceKind::Replay)
      out += fmt::format("\n- *On {}.*{}", evidence_name(verdict.evidence), escape_markdown(weak));
  }
  return out + '\n';
}

// An index into the headings of findings(): that of the worst verdict.
std::size_t heading_of(const Verdicts& one) {
  std::size_t worst = 0;
  bool judged = false;
  for (const Verdict& verdict : one) {
    const bool fragile = std::ranges::any_of(
        verdict.sensitivity, [](const Sensitivity& s) { return s.count(true) < s.choices.size(); });
    const bool doubted =
        verdict.outcome == Outcome::NumbersDiffer || verdict.outcome == Outcome::Inconclusive;
    worst = std::max<std::size_t>(worst, verdict.outcome == Outcome::Contradicted ? 2
                                         : fragile || doubted                     ? 1
                                                                                  : 0);
    judged |= verdict.outcome != Outcome::NotRun;
  }
  return judged ? worst : 3;
}

std::string findings(const Verdicts& verdicts) {
  constexpr std::array kHeadings{"What holds", "What holds only narrowly, or in part",
                                 "What does not hold", "What was not judged"};
  std::array<std::string, 4> groups;
  for (const Verdicts& one : by_claim(verdicts)) {
    if (!one[0].question) groups[heading_of(one)] += entry(one);
  }
  std::string out;
  for (const std::size_t i : {2, 1, 0, 3}) {
    if (!groups[i].empty()) out += fmt::format("\n## {}\n{}", kHeadings[i], groups[i]);
  }
  return out;
}

std::string slips(const Verdicts& verdicts) {
  std::vector<Cells> rows{{"claim", "figure", "printed", "from the author's tables"}};
  for (const Verdict& verdict : verdicts) {
    for (const Check& check : verdict.checks) {
      if (verdict.evidence == EvidenceKind::Author && check.kind == CheckKind::Figure &&
          check.passed == false)
        rows.push_back({verdict.claim, check.name, check.printed_text, check.observed_text});
    }
  }
  return markdown_table(rows);
}

std::string questions(const Verdicts& verdicts) {
  std::string out;
  for (const Verdict& verdict : verdicts) {
    if (verdict.question)
      out +=
          fmt::format("\n**{}.** {}\n", verdict.claim, escape_markdown(question_sentence(verdict)));
  }
  return out;
}

}  // namespace

std::string fill_in(std::string page, const std::string& source, const Verdicts& verdicts) {
  const std::map<std::string, std::string (*)(const Verdicts&)> writers{
      {"summary", markdown_summary},
      {"verdicts", markdown_overview},
      {"findings", findings},
      {"slips", slips},
      {"questions", questions}};
  bool marked = false;
  for (const auto& [name, write] : writers) {
    const std::string opening = "<!-- qkspec: " + name + " -->";
    if (page.find(opening) == std::string::npos) continue;
    const std::size_t first = page.find(opening) + opening.size();
    const std::size_t end = page.find("<!-- end -->", first);
    if (end == std::string::npos) fail("{}: {} has no <!-- end -->; add one", source, opening);
    page.replace(first, end - first, '\n' + write(verdicts) + '\n');
    marked = true;
  }
  if (!marked)
    fail(
        "{}: has no <!-- qkspec: verdicts --> or other marker; name the README or docs/findings.md",
        source);
  return page;
}

}  // namespace qkspec::bench
