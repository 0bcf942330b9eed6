#include "bench/report/claim_section.hpp"

#include <algorithm>
#include <cmath>

#include "bench/report/html.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::bench {
namespace {

std::string other_choices(const Verdict& verdict) {
  if (verdict.sensitivity.empty()) return "";
  std::string lines;
  std::size_t holding = 0;
  std::vector<Cells> rows{{"choice", "result", verdict.sensitivity[0].value_name}};
  for (const Sensitivity& s : verdict.sensitivity) {
    std::string choices = escape_xml("Varying " + s.varied + ':');
    for (const Choice& choice : runs_of_choices(s)) {
      const char* sign = !choice.holds ? "? " : *choice.holds ? "✓ " : "✗ ";
      choices +=
          ' ' + wrapped("span", sign + escape_xml(choice.label),
                        fmt::format(R"(class="tag {0}" title="{0}")", decision_cell(choice.holds)));
    }
    lines += wrapped("p", choices, R"(class="choices")");
    holding += s.count(true);
    for (const Choice& choice : s.choices)
      rows.push_back({choice.label, decision_cell(choice.holds), format_figure(choice.value, 3)});
  }
  return folded(sentence(fmt::format("{} holds under {} of the {} choices that we tried",
                                     verdict.sensitivity[0].criterion, holding, rows.size() - 1)),
                lines + html_table(rows));
}

std::string every_check(const Verdict& verdict) {
  const auto checked = std::ssize(verdict.checks) -
                       std::ranges::count(verdict.checks, CheckKind::Reported, &Check::kind);
  const auto holding = std::ranges::count(verdict.checks, Decision(true), &Check::passed);
  const auto undecided =
      checked - holding - std::ranges::count(verdict.checks, Decision(false), &Check::passed);
  std::vector<Cells> files{{"table", "SHA-256 begins"}};
  for (const InputFile& file : verdict.inputs)
    files.push_back(
        {file.name + (file.origin == Origin::Live ? " (live)" : ""), file.sha256.substr(0, 12)});
  const std::string cost =
      fmt::format("Outcome: {}. Evidence: {}. {}Judging took {}.", kOutcomes.of(verdict.outcome),
                  verdict.evidence_label(),
                  std::isnan(verdict.measure_seconds)
                      ? ""
                      : "Measuring took " + format_duration(verdict.measure_seconds) + ". ",
                  format_duration(verdict.seconds));
  return folded(
      fmt::format("It passes {} of {} check{}{}.", holding, checked, checked == 1 ? "" : "s",
                  undecided > 0 ? fmt::format(", and leaves {} undecided", undecided) : ""),
      element("p", verdict.reason) + html_table(check_cells(verdict)) + element("p", cost) +
          html_table(files));
}

std::string on_one_evidence(const Verdict& verdict) {
  const std::string heading = wrapped(
      "h4", escape_xml("On " + evidence_name(verdict.evidence) + ": " + answer_to(verdict)) +
                (verdict.bearing
                     ? ' ' + wrapped("span",
                                     mark_of(verdict) +
                                         (verdict.bearing == Bearing::Open ? "" : " the paper"),
                                     "class=\"tag " + mark_of(verdict) + '"')
                     : ""));
  if (!verdict.ran()) return wrapped("div", heading + missing(verdict.reason));
  return wrapped("div", heading +
                            element("p", sentence(finding_of(verdict)) +
                                             (verdict.outcome == Outcome::NumbersDiffer
                                                  ? " Not every printed figure is matched."
                                                  : "")) +
                            html_charts(verdict.charts) + every_check(verdict) +
                            other_choices(verdict));
}

// Charts with one title stand side by side, and so get the same axes.
void share_axes(Verdicts& one) {
  const Verdicts all = one;
  for (Verdict& verdict : one) {
    for (Chart& chart : verdict.charts) {
      for (const Verdict& other : all) {
        const auto same = std::ranges::find(other.charts, chart.title, &Chart::title);
        if (same == other.charts.end()) continue;
        for (const Trace& trace : same->traces) {
          chart.x.covers.insert(chart.x.covers.end(), trace.x.begin(), trace.x.end());
          chart.y.covers.insert(chart.y.covers.end(), trace.y.begin(), trace.y.end());
        }
      }
    }
  }
}

}  // namespace

// A replay that agrees with the author's tables, and the printed numbers where there is data, add
// little, and so are folded away.
std::string claim_section(Verdicts one) {
  share_axes(one);
  const Verdict* authors = on_evidence(one, EvidenceKind::Author);
  const bool has_tables = authors != nullptr && authors->ran();
  std::string sides;
  std::string rest;
  for (const Verdict& verdict : one) {
    const bool minor = verdict.evidence == EvidenceKind::Printed ||
                       (verdict.evidence == EvidenceKind::Replay && has_tables &&
                        verdict.outcome == authors->outcome);
    if (minor && has_tables) {
      rest += folded(sentence("On " + evidence_name(verdict.evidence) + ": " + answer_to(verdict)),
                     on_one_evidence(verdict));
    } else {
      sides += on_one_evidence(verdict);
    }
  }
  const Verdict& first = one[0];
  return wrapped("h3", escape_xml(first.statement), "id=\"" + escape_xml(first.claim) + '"') +
         wrapped("div", sides, R"(class="pair")") + rest +
         folded("Its rule is named " + first.claim + '.', element("p", first.rule)) + '\n';
}

}  // namespace qkspec::bench
