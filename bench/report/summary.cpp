#include "bench/report/summary.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "bench/report/text.hpp"
#include "qk/support/contains.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::bench {
namespace {

std::string joined(Labels parts, const char* between) {
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, between));
}

// Nothing, for the author's true tables and for the record.
const char* whose_tables(const Verdict& verdict) {
  if (!verdict.pinned()) return " (on tables that differ from the author's)";
  return verdict.origin() == Origin::Given ? " (with your tables)" : "";
}

TableCell answer_cell(const Verdict& verdict) {
  const bool printed = verdict.evidence == EvidenceKind::Printed;
  TableCell cell{printed || verdict.brief.empty() ? finding_of(verdict) : verdict.brief,
                 kAnswers.of(verdict.answer())};
  if (!verdict.ran()) return cell;
  if (verdict.evidence == EvidenceKind::Replay) cell.text += " (in our replay of its runs)";
  // Slips in the author's tables are counted in a note of their own.
  if (verdict.outcome == Outcome::NumbersDiffer && verdict.answer() != Answer::Partly &&
      verdict.evidence != EvidenceKind::Author)
    cell.text += "; some lesser figures differ";
  cell.text += whose_tables(verdict);
  return cell;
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

TableCell papers_cell(const Verdicts& one) {
  const Verdict* best = on_papers_data(one);
  if (best == nullptr) return {};
  TableCell cell = answer_cell(*best);
  const Verdict* replay = on_evidence(one, EvidenceKind::Replay);
  if (replay != nullptr && replay->ran() && replay->answer() != best->answer())
    cell.text += ". In our replay of its runs: " + kAnswers.of(replay->answer());
  return cell;
}

// A table of sentences, without any column that has nothing in it. With no row it is empty.
TextTable table_of(const Labels& headings, const std::vector<TableRow>& rows) {
  TextTable table{.sentences = true};
  if (rows.empty()) return table;
  table.add(headings);
  table.rows.insert(table.rows.end(), rows.begin(), rows.end());
  for (std::size_t i = headings.size(); i-- > 0;) {
    if (!std::ranges::all_of(rows, [&](const TableRow& row) { return row[i].plain().empty(); }))
      continue;
    for (TableRow& row : table.rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(i));
  }
  return table;
}

TextTable claim_rows(const Verdicts& verdicts, bool headline) {
  std::vector<TableRow> rows;
  for (const Verdicts& one : by_claim(verdicts)) {
    const Verdict& first = one[0];
    if (first.question || first.headline_claim != headline) continue;
    const Verdict* own = on_evidence(one, EvidenceKind::Own);
    const std::string number = headline ? fmt::format("{}. ", rows.size() + 1) : "";
    rows.push_back(
        {{number + (first.title.empty() ? first.statement : first.title), "", first.claim},
         papers_cell(one),
         own != nullptr ? answer_cell(*own) : TableCell{}});
  }
  return table_of({"The paper says", "On its own data",
                   headline ? "In our new experiments" : "In our measurements"},
                  rows);
}

// How claims or questions are counted, from the least favourable standing to the most.
enum class Standing {
  Fails,
  NotSettled,
  Partly,
  Undecided,
  Holds,
  Untested,
  Limits,
  Open,
  Confirms,
  Unmeasured
};
constexpr std::array<std::array<const char*, 2>, 10> kStandings{
    {{"fails", "fail"},
     {"is not settled", "are not settled"},
     {"holds in part", "hold in part"},
     {"is undecided", "are undecided"},
     {"holds", "hold"},
     {"has no evidence here", "have no evidence here"},
     {"limits the paper", "limit the paper"},
     {"is open", "are open"},
     {"confirms the paper", "confirm the paper"},
     {"is not measured", "are not measured"}}};
using Tally = std::map<Standing, std::size_t>;

Standing standing_of(const Verdict& verdict) {
  if (verdict.question) {
    if (!verdict.ran()) return Standing::Unmeasured;
    if (verdict.bearing == Bearing::Limits) return Standing::Limits;
    return verdict.bearing == Bearing::Confirms ? Standing::Confirms : Standing::Open;
  }
  switch (verdict.answer()) {
    case Answer::No:
      return Standing::Fails;
    case Answer::NotSettled:
      return Standing::NotSettled;
    case Answer::Partly:
      return Standing::Partly;
    case Answer::Undecided:
      return Standing::Undecided;
    case Answer::Yes:
      return Standing::Holds;
    default:
      return Standing::Untested;
  }
}

std::size_t total_of(const Tally& tally) {
  std::size_t total = 0;
  for (const auto& [standing, count] : tally) total += count;
  return total;
}

std::string in_words(std::size_t count) {
  constexpr std::array kWords{"none", "one", "two", "three", "four"};
  return count < kWords.size() ? kWords.at(count) : std::to_string(count);
}

// "two hold, and one is not settled", with those that hold first.
std::string listed(const Tally& tally, std::string (*number)(std::size_t)) {
  Labels parts;
  for (const auto& [standing, count] : tally)
    parts.insert(standing == Standing::Holds ? parts.begin() : parts.end(),
                 number(count) + ' ' +
                     kStandings.at(static_cast<std::size_t>(standing))[count == 1 ? 0 : 1]);
  if (parts.size() > 1) parts.back().insert(0, "and ");
  return joined(parts, ", ");
}

// The verdicts on the paper's claims. Printed numbers are the weakest evidence, and count only
// where nothing else was judged.
Verdicts counted(const Verdicts& verdicts) {
  Verdicts kept;
  for (const Verdicts& one : by_claim(verdicts)) {
    const bool better = std::ranges::any_of(
        one, [](const Verdict& v) { return v.ran() && v.evidence != EvidenceKind::Printed; });
    for (const Verdict& verdict : one) {
      if (!verdict.question && (!better || verdict.evidence != EvidenceKind::Printed))
        kept.push_back(verdict);
    }
  }
  return kept;
}

// How much of the claim we measured, and how long that took.
std::string measured_text(const Verdicts& one) {
  const Verdict* ours = on_evidence(one, EvidenceKind::Own);
  if (ours == nullptr) ours = on_evidence(one, EvidenceKind::Replay);
  if (ours == nullptr || !ours->ran()) return "-";
  return joined({ours->coverage,
                 std::isnan(ours->measure_seconds) ? "" : format_duration(ours->measure_seconds),
                 ours->origin() == Origin::Record ? "" : ours->origin_label()},
                ", ");
}

TextTable outcome_rows(const Verdicts& shown) {
  constexpr std::array kHeadings{"author's tables", "replay", "own", "printed numbers"};
  std::vector<EvidenceKind> kinds;
  Labels headings{"claim"};
  for (std::size_t i = 0; i < kHeadings.size(); ++i) {
    if (on_evidence(shown, static_cast<EvidenceKind>(i)) == nullptr) continue;
    kinds.push_back(static_cast<EvidenceKind>(i));
    headings.emplace_back(kHeadings[i]);
  }
  headings.emplace_back("we measured");
  TextTable table;
  table.add(headings);
  for (const Verdicts& one : by_claim(shown)) {
    TableRow& row = table.rows.emplace_back(TableRow{{one[0].claim, "", one[0].claim}});
    for (const EvidenceKind kind : kinds) {
      const Verdict* verdict = on_evidence(one, kind);
      row.push_back({verdict == nullptr ? "-"
                                        : kOutcomes.of(verdict->outcome) +
                                              (verdict->pinned() ? "" : ": unpinned")});
    }
    row.push_back({measured_text(one)});
  }
  return table;
}

Labels tallies(const Verdicts& shown) {
  std::map<EvidenceKind, std::map<Outcome, int>> counts;
  for (const Verdict& verdict : shown) ++counts[verdict.evidence][verdict.outcome];
  Labels lines;
  for (const auto& [kind, outcomes] : counts) {
    Labels parts;
    for (const auto& [outcome, count] : outcomes)
      parts.push_back(fmt::format("{} {}", count, kOutcomes.of(outcome)));
    lines.push_back(fmt::format("On {}: {}.", evidence_name(kind), fmt::join(parts, ", ")));
  }
  return lines;
}

std::string legend(const Verdicts& shown) {
  const std::array<std::pair<Outcome, const char*>, 6> meanings{
      {{Outcome::Reproduced, "the conclusion and every checked figure hold"},
       {Outcome::Consistent, "the printed numbers agree with each other"},
       {Outcome::NumbersDiffer, "the conclusion holds, but a printed figure does not"},
       {Outcome::Contradicted, "the conclusion fails"},
       {Outcome::Inconclusive, "too little evidence to decide"},
       {Outcome::NotRun, "no such evidence here"}}};
  Labels parts;
  for (const auto& [outcome, meaning] : meanings) {
    if (contains(shown, outcome, &Verdict::outcome))
      parts.push_back(fmt::format("{}: {}.", kOutcomes.of(outcome), meaning));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace

std::vector<Verdicts> by_claim(const Verdicts& verdicts) {
  std::vector<Verdicts> groups;
  for (const Verdict& verdict : verdicts) {
    if (groups.empty() || groups.back()[0].claim != verdict.claim) groups.emplace_back();
    groups.back().push_back(verdict);
  }
  return groups;
}

const Verdict* on_evidence(const Verdicts& one, EvidenceKind kind) {
  const auto found = std::ranges::find(one, kind, &Verdict::evidence);
  return found == one.end() ? nullptr : &*found;
}

std::string evidence_name(EvidenceKind kind) {
  constexpr std::array kNames{"the author's tables", "our replay of the paper's runs",
                              "our own measurements", "the paper's printed numbers"};
  return kNames.at(static_cast<std::size_t>(kind));
}

// The first release wrote no findings.
std::string finding_of(const Verdict& verdict) {
  if (verdict.evidence == EvidenceKind::Printed && verdict.ran())
    return "only its printed numbers were tested";
  const Check* headline = verdict.headline_check();
  if (!verdict.finding.empty() || headline == nullptr) return verdict.finding;
  return headline->name + " is " + observed_text(*headline);
}

std::string observed_text(const Check& check) {
  const bool interval = !std::isnan(check.low + check.high);
  Labels remarks;
  if (interval) remarks.push_back(format_interval(check.low, check.high));
  if (check.kind == CheckKind::Reported && !check.printed_text.empty())
    remarks.emplace_back("not compared");
  const std::string value = interval ? format_figure(check.observed, 3) : check.observed_text;
  return remarks.empty() ? value : fmt::format("{} ({})", value, fmt::join(remarks, ", "));
}

Tag tag_of(Decision decision) {
  if (!decision) return {"undecided"};
  return *decision ? Tag{"holds", Tag::Tone::For} : Tag{"fails", Tag::Tone::Against};
}

Tag tag_of(Bearing bearing) {
  if (bearing == Bearing::Open) return {kBearings.of(bearing)};
  return {kBearings.of(bearing) + " the paper",
          bearing == Bearing::Limits ? Tag::Tone::Against : Tag::Tone::For};
}

std::string overall_answer(const Verdicts& verdicts) {
  Tally theirs;
  Tally ours;
  bool only_replays = true;
  for (const Verdicts& one : by_claim(verdicts)) {
    if (!one[0].headline_claim) continue;
    const Verdict* papers = on_papers_data(one);
    const Standing standing = papers != nullptr ? standing_of(*papers) : Standing::Untested;
    ++theirs[standing];
    only_replays &= standing == Standing::Untested || papers->evidence == EvidenceKind::Replay;
    if (const Verdict* own = on_evidence(one, EvidenceKind::Own); own != nullptr && own->ran())
      ++ours[standing_of(*own)];
  }
  const std::size_t claims = total_of(theirs);
  const auto all = [&](Standing standing) { return theirs == Tally{{standing, claims}}; };
  const char* where = only_replays ? "in our replay of its runs" : "on its own data";
  Labels sentences;
  if (all(Standing::Holds) && claims == 4) {
    sentences.push_back(fmt::format("All four of the paper's main claims hold {}.", where));
  } else if (claims > 0 && !all(Standing::Untested)) {
    sentences.push_back(fmt::format("Of {} of the paper's main claims, judged {}, {}.",
                                    in_words(claims), where, listed(theirs, in_words)));
  }
  if (!ours.empty())
    sentences.push_back(fmt::format(
        "Of the {} {}that we tested anew, {}.", in_words(total_of(ours)),
        sentences.empty() ? "of the paper's main claims " : "", listed(ours, in_words)));
  return joined(sentences, " ");
}

TextTable opening_rows(const Verdicts& verdicts) { return claim_rows(verdicts, true); }

TextTable lesser_rows(const Verdicts& verdicts) { return claim_rows(verdicts, false); }

Labels opening_sentences(const Verdicts& verdicts) {
  const std::vector<TableRow> rows = opening_rows(verdicts).rows;
  Labels lines;
  for (std::size_t row = 1; row < rows.size(); ++row) {
    const std::string& title = rows[row][0].text;
    std::string& line = lines.emplace_back(sentence(title.substr(title.find(' ') + 1)));
    for (std::size_t i = 1; i < rows[row].size(); ++i) {
      const TableCell& cell = rows[row][i];
      if (!cell.plain().empty())
        line += ' ' + sentence(rows[0][i].text + ": " + joined({cell.lead, cell.text}, ", "));
    }
  }
  return lines;
}

Labels highlights(const Verdicts& verdicts) {
  Labels found;
  for (const bool question : {true, false}) {
    for (const Verdict& verdict : verdicts) {
      if (verdict.question == question && !verdict.highlight.empty())
        found.push_back(sentence(verdict.highlight + whose_tables(verdict)));
    }
  }
  return found;
}

std::string counts(const Verdicts& verdicts) {
  Tally claims;
  Tally questions;
  for (const Verdicts& one : by_claim(verdicts)) {
    if (one[0].headline_claim) continue;
    ++(one[0].question ? questions : claims)[standing_of(std::ranges::min(one, {}, standing_of))];
  }
  const auto of = [](const char* whose, const char* things, const Tally& tally) {
    return tally.empty()
               ? ""
               : fmt::format("Of {} {} {}, {}.", whose, total_of(tally), things,
                             listed(tally, [](std::size_t n) { return std::to_string(n); }));
  };
  const std::size_t slips = slip_rows(verdicts).rows.size() - 1;
  return joined({of("the paper's", "lesser claims", claims), of("our", "questions", questions),
                 slips == 0 ? ""
                            : fmt::format("{} printed figure{} from what the author's tables give.",
                                          slips, slips == 1 ? " differs" : "s differ")},
                " ");
}

TextTable question_rows(const Verdicts& verdicts) {
  std::vector<TableRow> rows;
  for (const Standing standing :
       {Standing::Limits, Standing::Confirms, Standing::Open, Standing::Unmeasured}) {
    for (const Verdict& verdict : verdicts) {
      if (standing_of(verdict) != standing) continue;
      const std::string where = verdict.evidence == EvidenceKind::Own
                                    ? ""
                                    : " On " + evidence_name(verdict.evidence) + '.';
      rows.push_back({{verdict.statement + where, "", verdict.claim},
                      {finding_of(verdict) + whose_tables(verdict), kAnswers.of(verdict.answer())},
                      {.tag = verdict.bearing ? tag_of(*verdict.bearing) : Tag()}});
    }
  }
  return table_of({"We asked", "We found", "Bearing"}, rows);
}

Document outcomes(const Verdicts& verdicts) {
  const Verdicts shown = counted(verdicts);
  if (shown.empty()) return {};
  return {outcome_rows(shown), List{tallies(shown)}, Paragraph{legend(shown)}};
}

TextTable slip_rows(const Verdicts& verdicts) {
  TextTable table;
  table.add({"claim", "figure", "printed", "from the author's tables"});
  for (const Verdict& verdict : verdicts) {
    for (const Check& check : verdict.checks) {
      if (verdict.evidence == EvidenceKind::Author && check.kind == CheckKind::Figure &&
          check.passed == kFails)
        table.add({verdict.claim, check.name, check.printed_text, check.observed_text});
    }
  }
  return table;
}

Labels reasons(const Verdicts& verdicts, bool (*wanted)(const Verdict&)) {
  Labels lines;
  for (auto first = verdicts.begin(); first != verdicts.end(); ++first) {
    const auto alike = [&](const Verdict& other) {
      return other.reason == first->reason && other.evidence == first->evidence &&
             (!other.ran() || (wanted(other) && other.expected == first->expected));
    };
    if (!wanted(*first) || std::any_of(verdicts.begin(), first,
                                       [&](const Verdict& v) { return alike(v) && wanted(v); }))
      continue;
    Labels claims;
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

// A contradiction that is expected is a result like any other, and the rows and counts show it.
bool is_alarming(const Verdict& verdict) {
  const bool no_tables =
      verdict.headline_claim && verdict.evidence == EvidenceKind::Author && !verdict.ran();
  return verdict.unexpected() || no_tables || !verdict.lost_tables.empty() ||
         (verdict.outcome == Outcome::Contradicted && !verdict.expected);
}

}  // namespace qkspec::bench
