#include <fmt/ranges.h>

#include <algorithm>

#include "bench/report/report.hpp"

namespace qkspec::bench {
namespace {

constexpr std::size_t kLineWidth = 100;
constexpr std::ptrdiff_t kMostLines = 36;  // which leaves room to say where the rest is
constexpr std::size_t kFewClaims = 3;      // so few were asked for by name, and are shown in full

// `text` after `start`, with later lines indented as far.
std::string wrap(std::string start, const std::string& text) {
  if (text.empty()) return "";
  std::string out;
  const std::size_t indent = letters(start);
  for (const std::string& line : break_lines(text, kLineWidth - indent, true))
    out += std::exchange(start, std::string(indent, ' ')) + line + '\n';
  return out;
}

std::ptrdiff_t lines_in(const std::string& text) { return std::ranges::count(text, '\n'); }

// Each row as a block: its first cell, and then a line for each heading.
std::string blocks(const Section& rows) {
  std::string out;
  for (std::size_t row = 1; row < rows.size(); ++row) {
    out += wrap("", rows[row][0].text());
    for (std::size_t i = 1; i < rows[row].size(); ++i)
      out += wrap(fmt::format("   {:<24}", rows[0][i].main), rows[row][i].text());
  }
  return out;
}

std::string outcomes(const Verdicts& verdicts) {
  std::vector<Cells> rows;
  for (const std::vector<TableCell>& entries : outcome_rows(verdicts)) {
    Cells& row = rows.emplace_back();
    for (const TableCell& entry : entries)
      row.push_back(entry.text().empty() ? "-" : printable(entry.text()));
  }
  return align(rows) + wrap("", legend(verdicts));
}

// A failure, a surprise, or the want of the author's tables.
bool is_alarming(const Verdict& verdict) {
  const bool no_tables =
      verdict.headline_claim && verdict.evidence == EvidenceKind::Author && !verdict.ran();
  return verdict.unexpected() || no_tables || verdict.outcome == Outcome::Contradicted;
}

bool needs_action(const Verdict& verdict) {
  return is_alarming(verdict) || verdict.evidence_missing;
}

// A reason is given once, for all the claims that share it.
Cells reasons(const Verdicts& verdicts, bool (*wanted)(const Verdict&)) {
  Cells lines;
  for (auto first = verdicts.begin(); first != verdicts.end(); ++first) {
    const auto alike = [&](const Verdict& other) {
      return other.reason == first->reason && other.evidence == first->evidence &&
             (!other.ran() || (wanted(other) && other.expected == first->expected));
    };
    if (!wanted(*first) || std::any_of(verdicts.begin(), first,
                                       [&](const Verdict& v) { return alike(v) && wanted(v); }))
      continue;
    Cells claims;
    for (const Verdict& verdict : verdicts) {
      if (alike(verdict)) claims.push_back(verdict.claim);
    }
    if (claims.size() > 6) claims = {fmt::format("{} claims", claims.size())};
    const std::string surprise =
        first->unexpected()
            ? fmt::format(", is {} where {} was expected", kOutcomes.of(first->outcome),
                          kOutcomes.of(first->expected.value_or(first->outcome)))
            : "";
    lines.push_back(fmt::format("{}, on {}{}: {}", fmt::join(claims, ", "),
                                evidence_name(first->evidence), surprise, first->reason));
  }
  return lines;
}

bool calls_for_a_reason(const Verdict& verdict) {
  return needs_action(verdict) ||
         (verdict.outcome != Outcome::Reproduced && verdict.outcome != Outcome::Consistent &&
          verdict.outcome != Outcome::Supported);
}

std::string paragraphs(const Cells& parts) {
  std::string out;
  for (const std::string& part : parts) out += (out.empty() || part.empty() ? "" : "\n") + part;
  return out;
}

}  // namespace

std::string align(const std::vector<Cells>& rows) {
  std::vector<std::size_t> widths;
  for (const Cells& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], letters(row[i]));
  }
  std::string out;
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i)
      out += row[i] + std::string(widths[i] + 2 - letters(row[i]), ' ');
    out += row.back() + '\n';
  }
  return out;
}

Cells action_notes(const Verdicts& verdicts) { return reasons(verdicts, is_alarming); }

std::string terminal_page(const Results& results, bool details) {
  const Verdicts& verdicts = results.verdicts;
  const bool few = by_claim(verdicts).size() <= kFewClaims;
  const std::string opening = blocks(opening_rows(verdicts));
  Cells parts{opening, opening.empty() || few ? "" : wrap("", kGlossary)};
  if (details || few) {
    parts.insert(parts.end(), {blocks(lesser_rows(verdicts)), blocks(question_rows(verdicts)),
                               outcomes(verdicts)});
  }
  if (!few) parts.push_back(wrap("", counts(verdicts)));
  const std::string page = paragraphs(parts);
  Cells notes =
      reasons(verdicts, few       ? calls_for_a_reason
                        : details ? +[](const Verdict& v) { return needs_action(v) || !v.ran(); }
                                  : needs_action);
  notes.insert(notes.end(), results.notes.begin(), results.notes.end());
  std::string shown;
  for (std::size_t i = 0; i < notes.size(); ++i) {
    const std::string note = wrap("- ", notes[i]);
    if (!details && !few && lines_in(page) + lines_in(shown) + lines_in(note) > kMostLines) {
      shown += fmt::format("- {} more of these notes did not fit; --details prints them all.\n",
                           notes.size() - i);
      break;
    }
    shown += note;
  }
  return paragraphs({page, shown});
}

}  // namespace qkspec::bench
