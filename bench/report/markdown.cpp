#include "bench/report/markdown.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "bench/report/picture.hpp"

namespace qkspec::bench {
namespace {

// The cells are Markdown already.
std::string pipe_table(const std::vector<Cells>& rows) {
  std::string out;
  for (const Cells& row : rows) {
    out += fmt::format("| {} |\n", fmt::join(row, " | "));
    if (&row == rows.data()) out += fmt::format("|{}|\n", fmt::join(Cells(row.size(), "---"), "|"));
  }
  return out;
}

std::string markdown_table(std::vector<Cells> rows) {
  for (Cells& row : rows) {
    for (std::string& cell : row) cell = escape_markdown(cell);
  }
  return pipe_table(rows);
}

std::string markdown_entry(const TableCell& entry) {
  return TableCell{entry.main.empty() ? "" : "**" + escape_markdown(entry.main) + "**",
                   escape_markdown(entry.detail)}
      .text();
}

std::string markdown_section(const Section& section, bool bold = true) {
  std::vector<Cells> rows;
  for (const std::vector<TableCell>& entries : section) {
    Cells& row = rows.emplace_back();
    for (const TableCell& entry : entries)
      row.push_back(bold && rows.size() > 1 ? markdown_entry(entry)
                                            : escape_markdown(entry.text()));
  }
  return pipe_table(rows);
}

std::string opening(const Verdicts& verdicts) { return markdown_section(opening_rows(verdicts)); }

std::string questions(const Verdicts& verdicts) {
  return markdown_section(question_rows(verdicts));
}

std::string outcome_table(const Verdicts& verdicts) {
  std::string out = markdown_section(outcome_rows(verdicts), false) + '\n';
  for (const std::string& line : tallies(verdicts)) out += "- " + line + '\n';
  return out + '\n' + legend(verdicts) + '\n';
}

// The other choices under which a conclusion gives way. A replay only repeats the author's.
std::string weak_points(const Verdicts& verdicts) {
  std::vector<Cells> rows{{"claim", "on", "varying", "fails for", "is undecided for"}};
  for (const Verdict& verdict : verdicts) {
    for (const Sensitivity& s : verdict.sensitivity) {
      if (verdict.evidence == EvidenceKind::Replay || s.count(true) == s.choices.size()) continue;
      std::map<Decision, Cells> labels;
      for (const Choice& choice : runs_of_choices(s)) labels[choice.holds].push_back(choice.label);
      rows.push_back({verdict.claim, evidence_name(verdict.evidence), s.varied,
                      fmt::format("{}", fmt::join(labels[false], "; ")),
                      fmt::format("{}", fmt::join(labels[Decision()], "; "))});
    }
  }
  return rows.size() == 1 ? "" : markdown_table(rows);
}

std::string every_claim(const Verdicts& verdicts) {
  const std::string weak = weak_points(verdicts);
  return opening(verdicts) + '\n' + markdown_section(lesser_rows(verdicts)) +
         (weak.empty()
              ? ""
              : "\nThe headline claims were also tried under other choices, some of them harsh. "
                "These are the ones under which a claim gives way. "
                "Here k is how many top heads score a model, and names such as D_head are the columns of a scan or a run.\n\n" +
                    weak);
}

// A line each. The table of questions has the whole findings.
std::string real_text(const Verdicts& verdicts) {
  std::string out;
  for (const Verdict& verdict : verdicts) {
    if (!on_our_text_runs(verdict)) continue;
    const std::string mark = verdict.bearing ? " (" + mark_of(verdict) + ')' : "";
    const bool limits = verdict.bearing == Bearing::Limits && !verdict.cell.empty();
    out += fmt::format(
        "- {} {}.\n", escape_markdown(verdict.statement),
        markdown_entry({answer_to(verdict) + mark, limits ? verdict.cell : verdict.coverage}));
  }
  return out;
}

}  // namespace

std::string markdown_page(const Results& results) {
  const Verdicts& verdicts = results.verdicts;
  Cells parts{"# Verdicts\n", overall_answer(verdicts) + '\n', opening(verdicts),
              opening_rows(verdicts).empty() ? "" : kGlossary + std::string("\n"),
              counts(verdicts) + '\n'};
  for (const std::string& note : results.notes) parts.push_back(escape_markdown(note) + '\n');
  parts.insert(parts.end(), {questions(verdicts), markdown_section(lesser_rows(verdicts)),
                             outcome_table(verdicts)});
  for (const Verdicts& one : by_claim(verdicts)) {
    parts.push_back(fmt::format("## {}\n\n{}\n", one[0].claim, escape_markdown(one[0].statement)));
    for (const Verdict& verdict : one) {
      parts.push_back(fmt::format("**{}** ({}). {}\n", kOutcomes.of(verdict.outcome),
                                  verdict.evidence_label(), escape_markdown(verdict.reason)));
      if (!verdict.checks.empty())
        parts.push_back("<details><summary>Checks</summary>\n\n" +
                        markdown_table(check_cells(verdict)) + "\n</details>\n");
    }
  }
  parts.emplace_back(
      "Evidence marked author is computed from Li Hengyu's tables (arXiv 2607.06621, CC BY 4.0).\n");
  std::erase_if(parts, [](const std::string& part) {
    return part.find_first_not_of('\n') == std::string::npos;
  });
  return fmt::format("{}", fmt::join(parts, "\n"));
}

std::string fill_in(std::string page, const std::string& source, const Verdicts& verdicts) {
  const std::map<std::string, std::string (*)(const Verdicts&)> writers{
      {"summary", opening},
      {"verdicts", outcome_table},
      {"findings", every_claim},
      {"slips", [](const Verdicts& all) { return markdown_table(slip_cells(all)); }},
      {"questions", questions},
      {"real-text", real_text}};
  const std::string lead = "<!-- qkspec: ";
  bool marked = false;
  for (std::size_t at = 0; (at = page.find(lead, at)) != std::string::npos;) {
    const auto writer = std::ranges::find_if(writers, [&](const auto& named) {
      return std::string_view(page).substr(at + lead.size()).starts_with(named.first + " -->");
    });
    if (writer == writers.end() && at > 0 && page[at - 1] != '\n') {  // prose that mentions one
      at += lead.size();
      continue;
    }
    if (writer == writers.end())
      fail(
          "{}: has the unknown marker {}; name summary, findings, questions, real-text, verdicts or slips",
          source, page.substr(at, page.find_first_of(">\n", at) + 1 - at));
    const std::string marker = lead + writer->first + " -->";
    at += marker.size();
    const std::size_t end = page.find("<!-- end -->", at);
    if (end >= page.find(lead, at)) fail("{}: {} has no <!-- end -->; add one", source, marker);
    page.replace(at, end - at, '\n' + writer->second(verdicts) + '\n');
    marked = true;
  }
  if (!marked)
    fail(
        "{}: has no <!-- qkspec: verdicts --> or other marker; add one, with an <!-- end --> after it",
        source);
  return page;
}

}  // namespace qkspec::bench
