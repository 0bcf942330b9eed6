#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "bench/report/report.hpp"
#include "bench/report/sentences.hpp"

namespace qkspec::bench {
namespace {

constexpr std::size_t kLineWidth = 100;
constexpr std::size_t kMostInDetail = 4;  // claims; of more, only the headline ones show figures

// In characters, not bytes.
std::size_t width(const std::string& text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

// `text` after `start`, with later lines indented as far.
std::string wrap(const std::string& start, const std::string& text, std::size_t indent) {
  std::string out;
  std::string line = start;
  std::istringstream words(printable(text));
  for (std::string word; words >> word; line += word + ' ') {
    if (width(line) + width(word) <= kLineWidth || line == start) continue;
    line.back() = '\n';
    out += std::exchange(line, std::string(indent, ' '));
  }
  line.erase(line.find_last_not_of(' ') + 1);
  return out + line + '\n';
}

std::string terminal_section(const Section& section, bool details) {
  std::vector<Cells> rows;
  for (const std::vector<Entry>& entries : section.rows) {
    Cells main;
    Cells under;
    for (const Entry& entry : entries) {
      main.push_back(printable(entry.main));
      under.push_back(printable(entry.detail));
    }
    if (!details && !under.back().empty() && entries.size() > 2 &&
        &entries != section.rows.data() && section.rows[0].back().main == "we measured")
      main.back() += " in " + under.back();
    rows.push_back(main);
    under[0] = "  " + under[0];
    if (details && std::ranges::any_of(entries, [](const Entry& e) { return !e.detail.empty(); }))
      rows.push_back(under);
  }
  return align(rows, true);
}

// A reason is given once, for all the claims that share it.
std::string reasons(const Verdicts& verdicts, bool all) {
  std::vector<std::pair<const Verdict*, Cells>> groups;
  for (const Verdict& verdict : verdicts) {
    const bool passed = verdict.outcome == Outcome::Reproduced ||
                        verdict.outcome == Outcome::Consistent ||
                        verdict.outcome == Outcome::Supported;
    if (verdict.ran() && !verdict.unexpected() && verdict.outcome != Outcome::Contradicted &&
        (!all || passed))
      continue;
    const auto group = std::ranges::find(groups, verdict.reason,
                                         [](const auto& entry) { return entry.first->reason; });
    (group == groups.end() ? groups.emplace_back(&verdict, Cells{}) : *group)
        .second.push_back(verdict.claim);
  }
  std::string out;
  for (const auto& [verdict, claims] : groups) {
    const std::string subject = claims.size() > 6 ? fmt::format("{} claims", claims.size())
                                                  : fmt::format("{}", fmt::join(claims, ", "));
    out += wrap(
        "",
        fmt::format("{} ({}): {}", subject, kEvidenceKinds.of(verdict->evidence), verdict->reason),
        4);
  }
  return out;
}

}  // namespace

std::string align(const std::vector<Cells>& rows, bool wrap_last) {
  std::vector<std::size_t> widths;
  for (const Cells& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width(row[i]));
  }
  std::string out;
  for (const Cells& row : rows) {
    std::string line;
    for (std::size_t i = 0; i + 1 < row.size(); ++i)
      line += row[i] + std::string(widths[i] + 2 - width(row[i]), ' ');
    out += wrap_last ? wrap(line, row.back(), width(line)) : line + row.back() + '\n';
  }
  return out;
}

std::string terminal_page(const Results& results, bool details) {
  const Verdicts& verdicts = results.verdicts;
  std::string out;
  int number = 0;
  for (const std::string& sentence : summary(verdicts))
    out += wrap(fmt::format("{}. ", ++number), sentence, 3);
  const bool few = details || by_claim(verdicts).size() <= kMostInDetail;
  for (const Section& section : overview(verdicts))
    out += (out.empty() ? "" : "\n") + terminal_section(section, few || section.headline);
  out += '\n';
  for (const std::string& line : tallies(verdicts)) out += wrap("", line, 4);
  out += wrap("", fmt::format("{}", fmt::join(legend(verdicts), " ")), 0);
  std::string notes = reasons(verdicts, few);
  for (const std::string& note : results.notes) notes += wrap("", note, 4);
  return out + (notes.empty() ? "" : '\n' + notes);
}

}  // namespace qkspec::bench
