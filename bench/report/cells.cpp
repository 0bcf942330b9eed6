// The words for one verdict and for its checks.
#include "bench/report/cells.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace qkspec::bench {
namespace {

// One that stands beside a printed figure without having been checked against it says so.
std::string observed_cell(const Check& check) {
  const bool interval = !std::isnan(check.low + check.high);
  Cells remarks;
  if (interval) remarks.push_back(format_interval(check.low, check.high));
  if (check.kind == CheckKind::Reported && !check.printed_text.empty())
    remarks.emplace_back("not compared");
  const std::string value = interval ? format_figure(check.observed, 3) : check.observed_text;
  return remarks.empty() ? value : fmt::format("{} ({})", value, fmt::join(remarks, ", "));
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

std::string TableCell::text() const {
  return main + (main.empty() || detail.empty() ? "" : ": ") + detail;
}

std::string answer_to(const Verdict& verdict) {
  switch (verdict.outcome) {
    case Outcome::NotRun:
      return verdict.evidence == EvidenceKind::Author ? "No table" : "Not measured";
    case Outcome::Contradicted:
    case Outcome::Unsupported:
      return "No";
    case Outcome::Inconclusive:
      return "Undecided";
    default:
      break;
  }
  const Check* headline = verdict.headline_check();
  if (headline != nullptr && headline->passed == false) return "Partly";
  if (verdict.evidence != EvidenceKind::Printed) return "Yes";
  return verdict.outcome == Outcome::Consistent ? "Consistent" : "Mostly consistent";
}

std::string mark_of(const Verdict& question) {
  return question.bearing ? kBearings.of(*question.bearing) : "";
}

// The first release wrote no findings.
std::string finding_of(const Verdict& verdict) {
  if (verdict.evidence == EvidenceKind::Printed && verdict.ran())
    return "only its printed numbers were tested";
  const Check* headline = verdict.headline_check();
  if (!verdict.finding.empty() || headline == nullptr) return verdict.finding;
  return headline->name + " is " + observed_cell(*headline);
}

std::string decision_cell(Decision decision) {
  return !decision ? "undecided" : *decision ? "holds" : "fails";
}

std::vector<Cells> check_cells(const Verdict& verdict) {
  std::vector<Cells> rows{{"check", "kind", "printed", "observed", "result"}};
  for (const Check& check : verdict.checks) {
    rows.push_back({check.name, kCheckKinds.of(check.kind), check.printed_text,
                    observed_cell(check),
                    check.kind == CheckKind::Reported ? "" : decision_cell(check.passed)});
  }
  return rows;
}

std::vector<Cells> slip_cells(const Verdicts& verdicts) {
  std::vector<Cells> rows{{"claim", "figure", "printed", "from the author's tables"}};
  for (const Verdict& verdict : verdicts) {
    for (const Check& check : verdict.checks) {
      if (verdict.evidence == EvidenceKind::Author && check.kind == CheckKind::Figure &&
          check.passed == false)
        rows.push_back({verdict.claim, check.name, check.printed_text, check.observed_text});
    }
  }
  return rows;
}

std::vector<Choice> runs_of_choices(const Sensitivity& sensitivity) {
  constexpr std::size_t kMostNamed = 12;
  const std::vector<Choice>& all = sensitivity.choices;
  if (all.size() <= kMostNamed) return all;
  std::vector<Choice> runs;
  for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
    while (end < all.size() && all[end].holds == all[first].holds) ++end;
    const std::string& last = all[end - 1].label;
    runs.push_back(
        {all[first].label + (end - first > 1 ? " to " + last.substr(last.rfind(' ') + 1) : ""),
         all[first].holds});
  }
  return runs;
}

}  // namespace qkspec::bench
