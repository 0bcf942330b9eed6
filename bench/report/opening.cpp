// The rows that say in plain words how each claim and question fared.
#include <algorithm>

#include "bench/report/cells.hpp"
#include "bench/report/text.hpp"

namespace qkspec::bench {
namespace {

// Nothing, for the author's true tables and for the record.
const char* whose_tables(const Verdict& verdict) {
  if (!verdict.pinned()) return " (on tables that differ from the author's)";
  return verdict.origin() == Origin::Given ? " (with your tables)" : "";
}

TableCell answer_entry(const Verdict& verdict) {
  TableCell entry{answer_to(verdict), verdict.cell.empty() ? finding_of(verdict) : verdict.cell};
  if (!verdict.ran()) return entry;
  if (verdict.evidence == EvidenceKind::Printed) entry.detail = finding_of(verdict);
  if (verdict.evidence == EvidenceKind::Replay) entry.detail += " (in our replay of its runs)";
  // Slips in the author's tables are counted in a note of their own.
  if (verdict.outcome == Outcome::NumbersDiffer && entry.main != "Partly" &&
      verdict.evidence != EvidenceKind::Author)
    entry.detail += "; some lesser figures differ";
  entry.detail += whose_tables(verdict);
  return entry;
}

// The strongest evidence of the paper's own that was judged.
const Verdict* on_papers_data(const Verdicts& one) {
  const Verdict* best = nullptr;
  for (const EvidenceKind kind :
       {EvidenceKind::Author, EvidenceKind::Replay, EvidenceKind::Printed}) {
    const Verdict* verdict = on_evidence(one, kind);
    if (verdict != nullptr && (best == nullptr || (verdict->ran() && !best->ran()))) best = verdict;
  }
  return best;
}

TableCell papers_entry(const Verdicts& one) {
  const Verdict* best = on_papers_data(one);
  if (best == nullptr) return {};
  TableCell entry = answer_entry(*best);
  const Verdict* replay = on_evidence(one, EvidenceKind::Replay);
  if (replay != nullptr && replay->ran() && answer_to(*replay) != entry.main)
    entry.detail += ". In our replay of its runs: " + answer_to(*replay);
  return entry;
}

std::string limits_of(const std::string& claim, const Verdicts& verdicts) {
  std::string text;
  for (const Verdict& question : verdicts) {
    if (question.bears_on != claim || question.bearing != Bearing::Limits) continue;
    text += (text.empty() ? "" : " ") +
            sentence((question.cell.empty() ? finding_of(question) : question.cell) +
                     whose_tables(question));
  }
  return text;
}

// A column with nothing in it is left out.
Section without_empty_columns(Section rows) {
  if (rows.size() == 1) return {};
  for (std::size_t column = rows[0].size(); column-- > 0;) {
    if (std::all_of(rows.begin() + 1, rows.end(),
                    [&](const auto& row) { return row[column].text().empty(); })) {
      for (auto& row : rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
    }
  }
  return rows;
}

Section claim_rows(const Verdicts& verdicts, bool headline) {
  Section rows{{{"The paper says"},
                {"From the paper's data"},
                {headline ? "In our new experiments" : "In our measurements"},
                {"But"}}};
  for (const Verdicts& one : by_claim(verdicts)) {
    const Verdict& first = one[0];
    if (first.question || first.headline_claim != headline) continue;
    const Verdict* own = on_evidence(one, EvidenceKind::Own);
    const std::string number = headline ? fmt::format("{}. ", rows.size()) : "";
    rows.push_back(
        {{"", number + (first.title.empty() ? first.statement : first.title), first.claim},
         papers_entry(one),
         own != nullptr ? answer_entry(*own) : TableCell{},
         {"", limits_of(first.claim, verdicts)}});
  }
  return without_empty_columns(rows);
}

}  // namespace

const char* const kGlossary =
    "RoPE is one way to encode word order. "
    "A previous-token head looks one token back, which lets a model learn induction: copying from its context. "
    "A head is rotational if its weights have complex eigenvalues. "
    "A p or q under 0.05 counts as evidence.";

Section opening_rows(const Verdicts& verdicts) { return claim_rows(verdicts, true); }

Section lesser_rows(const Verdicts& verdicts) { return claim_rows(verdicts, false); }

Cells summary(const Verdicts& verdicts) {
  const Section rows = opening_rows(verdicts);
  Cells lines;
  for (std::size_t row = 1; row < rows.size(); ++row) {
    const std::string& title = rows[row][0].detail;
    std::string& line = lines.emplace_back(sentence(title.substr(title.find(' ') + 1)));
    for (std::size_t i = 1; i < rows[row].size(); ++i) {
      const TableCell& entry = rows[row][i];
      if (entry.text().empty()) continue;
      line +=
          ' ' + sentence(rows[0][i].main + ": " + entry.main +
                         (entry.main.empty() || entry.detail.empty() ? "" : ", ") + entry.detail);
    }
  }
  return lines;
}

std::string overall_answer(const Verdicts& verdicts) {
  int claims = 0;
  int tested = 0;
  int replayed = 0;
  int holding = 0;
  int failing = 0;
  int limited = 0;
  for (const Verdicts& one : by_claim(verdicts)) {
    if (!one[0].headline_claim) continue;
    const Verdict* theirs = on_papers_data(one);
    const bool on_data =
        theirs != nullptr && theirs->ran() && theirs->evidence != EvidenceKind::Printed;
    ++claims;
    tested += on_data ? 1 : 0;
    replayed += on_data && theirs->evidence == EvidenceKind::Replay ? 1 : 0;
    holding += on_data && answer_to(*theirs) == "Yes" ? 1 : 0;
    failing += std::ranges::count(one, Outcome::Contradicted, &Verdict::outcome) > 0 ? 1 : 0;
    limited += limits_of(one[0].claim, verdicts).empty() ? 0 : 1;
  }
  std::string text;
  if (tested > 0)
    text += fmt::format(
        "{} out {} of {} headline claims{}. ",
        replayed == tested ? "Our replays of the paper's runs bear" : "The paper's own data bear",
        holding, claims,
        tested < claims ? fmt::format(", and {} could not be tested", claims - tested) : "");
  if (failing > 0)
    text += fmt::format("The evidence contradicts {} of {} headline claims. ", failing, claims);
  if (limited > 0)
    text += fmt::format("Further evidence shows that {} hold{} less widely than {}. ", limited,
                        limited == 1 ? "s" : "", limited == 1 ? "it sounds" : "they sound");
  return text.empty() ? text : text.erase(text.size() - 1);
}

Section question_rows(const Verdicts& verdicts) {
  Section rows{{{"We asked"}, {"We found"}, {"Bearing on the paper"}}};
  for (const std::string_view mark : {"limits", "confirms", "open", ""}) {
    for (const Verdict& verdict : verdicts) {
      if (!verdict.question || mark_of(verdict) != mark) continue;
      const std::string where = verdict.evidence == EvidenceKind::Own
                                    ? ""
                                    : " On " + evidence_name(verdict.evidence) + '.';
      rows.push_back({{"", verdict.statement + where, verdict.claim},
                      {answer_to(verdict), finding_of(verdict) + whose_tables(verdict)},
                      {mark_of(verdict)}});
    }
  }
  return without_empty_columns(rows);
}

}  // namespace qkspec::bench
