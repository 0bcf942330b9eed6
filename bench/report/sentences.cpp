#include "bench/report/sentences.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace qkspec::bench {
namespace {

std::string in_words(const Cells& items) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

std::string standing(const Verdict& verdict) {
  const Check* main = verdict.headline_check();
  const bool misses = main != nullptr && main->kind == CheckKind::Figure && main->passed == false;
  const auto conclusions = [&](Decision passed) {
    return std::ranges::count_if(verdict.checks, [&](const Check& check) {
      return check.kind == CheckKind::Conclusion && check.passed == passed;
    });
  };
  switch (verdict.outcome) {
    case Outcome::Reproduced:
      return "holds";
    case Outcome::Consistent:
      return "is consistent, though untested by data";
    case Outcome::NumbersDiffer:
      return misses ? "holds in direction, but not at the printed figure"
                    : "holds, though some minor printed figures differ";
    case Outcome::Contradicted:
      return "fails";
    default:
      if (misses) return "is undecided, and misses the printed figure";
      return conclusions({}) == 0 && conclusions(true) > 0
                 ? "holds in direction, with its figures undecided"
                 : "is undecided";
  }
}

// Verdicts that an earlier release wrote have no finding.
std::string what_was_found(const Verdict& verdict) {
  const Check* main = verdict.headline_check();
  const std::string found = !verdict.finding.empty() ? verdict.finding
                            : main != nullptr        ? main->name + " is " + observed_cell(*main)
                                                     : "";
  return standing(verdict) + (found.empty() ? "" : " (" + found + ')');
}

}  // namespace

std::string claim_sentence(const Verdicts& one) {
  std::vector<std::pair<Cells, std::string>> clauses;  // evidence that finds the same shares one
  for (const Verdict& verdict : one) {
    if (!verdict.ran() || (verdict.evidence == EvidenceKind::Printed && !clauses.empty())) continue;
    if (clauses.empty() || clauses.back().second != what_was_found(verdict))
      clauses.emplace_back(Cells{}, what_was_found(verdict));
    clauses.back().first.push_back(evidence_name(verdict.evidence));
  }
  std::string claim = one[0].statement;
  if (!claim.empty())
    claim[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(claim[0])));
  if (claim.ends_with('.')) claim.pop_back();
  std::string text = "The paper says that " + claim;
  for (const auto& [names, found] : clauses)
    text += fmt::format("{} on {} {} {}", &names == &clauses[0].first ? ":" : ";", in_words(names),
                        &names == &clauses[0].first ? "this" : "it", found);
  const bool unmeasured = std::ranges::any_of(
      one, [](const Verdict& v) { return v.evidence == EvidenceKind::Own && !v.ran(); });
  if (clauses.empty()) return text + "; there is no evidence here to test it on.";
  return text + (unmeasured ? "; we have not measured it ourselves." : ".");
}

std::string question_sentence(const Verdict& verdict) {
  const char* answer = !verdict.ran()                            ? "We have not tested it"
                       : verdict.outcome == Outcome::Supported   ? "Yes"
                       : verdict.outcome == Outcome::Unsupported ? "No, not by its rule"
                                                                 : "The evidence does not decide";
  return fmt::format("{} {}{}.", verdict.statement, answer,
                     verdict.finding.empty() ? "" : ": " + verdict.finding);
}

Cells summary(const Verdicts& verdicts) {
  Cells sentences;
  for (const Verdicts& one : by_claim(verdicts)) {
    if (!one[0].headline_claim) continue;
    Cells questions;
    for (const Verdict& verdict : verdicts) {
      if (verdict.bears_on == one[0].claim && verdict.ran())
        questions.push_back(fmt::format("{} ({})", verdict.claim, kOutcomes.of(verdict.outcome)));
    }
    sentences.push_back(claim_sentence(one) +
                        (questions.empty() ? "" : " See also " + in_words(questions) + '.'));
  }
  return sentences;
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

std::string weak_points(const Sensitivity& sensitivity) {
  Cells parts;
  for (const Decision result : {Decision(false), Decision()}) {
    Cells labels;
    for (const Choice& choice : runs_of_choices(sensitivity)) {
      if (choice.holds == result) labels.push_back('"' + choice.label + '"');
    }
    if (!labels.empty())
      parts.push_back((result ? "fails for " : "is undecided for ") + in_words(labels));
  }
  return parts.empty() ? ""
                       : fmt::format("When we vary {}, {} {}.", sensitivity.varied,
                                     sensitivity.criterion, fmt::join(parts, ", and "));
}

}  // namespace qkspec::bench
