#include "bench/report/findings.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace qkspec::bench {
namespace {

std::string brief(const Verdict& verdict) {
  const Check* check = verdict.headline_check();
  const std::string outcome = kOutcomes.of(verdict.outcome);
  return check == nullptr ? outcome : fmt::format("{}: {}", outcome, check->observed_text);
}

std::string overview(const Verdicts& verdicts) {
  std::string out;
  for (const Verdicts& section : sections(verdicts)) {
    const bool ours = section[0].question;
    std::vector<Cells> rows{ours ? Cells{"our question", "figure", "finding"}
                                 : Cells{"the paper's claim", "figure", "printed",
                                         "on the author's tables", "on our measurements"}};
    for (const Verdicts& one : by_claim(section)) {
      Cells& row = rows.emplace_back(Cells{one[0].claim, one[0].headline});
      if (!ours) row.emplace_back();
      for (const Verdict& verdict : one) {
        if (!ours && verdict.headline_check() != nullptr)
          row[2] = verdict.headline_check()->printed_text;
        if (verdict.evidence != EvidenceKind::Printed) row.push_back(brief(verdict));
      }
    }
    out += (out.empty() ? "" : "\n") + markdown_table(rows);
  }
  return out;
}

std::string entry(const Verdicts& one) {
  std::string out = fmt::format("\n### {0}\n\n{1} `qkspec reproduce --claim {0}`\n\n", one[0].claim,
                                one[0].statement);
  for (const Verdict& verdict : one) {
    if (verdict.evidence == EvidenceKind::Printed) continue;
    out += fmt::format("- **{}, {}.** {}\n", kEvidenceKinds.of(verdict.evidence),
                       kOutcomes.of(verdict.outcome), escape_markdown(verdict.reason));
    if (const Check* check = verdict.headline_check(); check != nullptr && verdict.question)
      out += "  - " + escape_markdown(check->name + ": " + check->observed_text) + ".\n";
    for (const Sensitivity& s : verdict.sensitivity)
      out += "  - " + escape_markdown(describe(s)) + '\n';
  }
  return out;
}

// An index into the headings of findings(): that of the worst verdict.
std::size_t standing(const Verdicts& one) {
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
    if (!one[0].question) groups[standing(one)] += entry(one);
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
  for (const Verdicts& one : by_claim(verdicts)) out += one[0].question ? entry(one) : "";
  return out;
}

}  // namespace

std::string fill_in(std::string page, const std::string& source, const Verdicts& verdicts) {
  const std::map<std::string, std::string (*)(const Verdicts&)> writers{
      {"verdicts", overview}, {"findings", findings}, {"slips", slips}, {"questions", questions}};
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
