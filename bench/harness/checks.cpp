#include "bench/harness/checks.hpp"

#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include "qk/support/contains.hpp"

namespace qkspec::bench {
namespace {

using CheckList = std::vector<const Check*>;

std::string list(const CheckList& checks) {
  Labels names;
  for (const Check* check : checks)
    names.push_back(
        fmt::format("{} ({}{})", check->name, check->observed_text,
                    check->printed_text.empty() ? "" : ", printed " + check->printed_text));
  return some_names(names, 3);
}

}  // namespace

Decision significant(double p, double opposite_p, double level) {
  if (p < level) return kHolds;
  return p >= level && opposite_p >= level ? kUndecided : kFails;
}

Decision significantly_positive(double effect, double two_sided_p, double level) {
  return effect > 0 ? significant(two_sided_p, 1, level) : significant(1, two_sided_p, level);
}

Decision above(const stats::Interval& interval, double bound) {
  if (interval.low > bound) return kHolds;
  return interval.high < bound ? kFails : kUndecided;
}

void Checks::add(Check check, const Printed* printed) {
  if (printed != nullptr) {
    check.printed = printed->value;
    check.printed_text = printed->text;
  }
  if (std::isnan(check.observed) && check.kind != CheckKind::Reported) check.passed = false;
  if (check.observed_text.empty()) check.observed_text = format_figure(check.observed);
  checks_.push_back(std::move(check));
}

Decision Checks::conclusion(const std::string& name, Decision passed, double observed) {
  add({name, CheckKind::Conclusion, kMissing, observed, passed}, nullptr);
  return checks_.back().passed;
}

Decision Checks::conclusion_of_run(const std::string& name, Decision passed, double observed) {
  if (conclusion(name, passed, observed) == kFails) failed_by_a_run_.push_back(name);
  return checks_.back().passed;
}

void Checks::figure(const std::string& name, double observed, std::optional<double> tolerance) {
  derived_figure(name, printed(name), observed, printed(name).admits(observed, tolerance));
}

void Checks::derived_figure(const std::string& name, const Printed& printed, double observed,
                            Decision passed) {
  add({name, CheckKind::Figure, kMissing, observed, passed}, &printed);
}

// Compared as text, since heads 4.1 and 4.10 are the same number.
void Checks::head_figure(const std::string& name, const std::string& observed) {
  add({name, CheckKind::Figure, kMissing, Printed(observed).value, observed == printed(name).text,
       "", observed},
      &printed(name));
}

void Checks::report(const std::string& name, double observed) {
  add({name, CheckKind::Reported, kMissing, observed}, paper_.find(claim_, name));
}

void Checks::figure_if(bool checked, const std::string& name, double observed,
                       std::optional<double> tolerance) {
  if (checked) {
    figure(name, observed, tolerance);
  } else {
    report(name, observed);
  }
}

Decision Checks::figure_unless_own(const std::string& name, double observed) {
  figure_if(!on_own_evidence(), name, observed);
  return checks_.back().passed;
}

void Checks::figure_over_seeds(const std::string& name, double observed, Decision for_new_seeds) {
  derived_figure(name, printed(name), observed,
                 evidence_ == EvidenceKind::Own ? for_new_seeds : printed(name).admits(observed));
}

void Checks::within(const stats::Interval& interval) {
  checks_.back().low = interval.low;
  checks_.back().high = interval.high;
}

Decision Checks::conclusion(const std::string& name, Decision passed,
                            const stats::Interval& observed) {
  conclusion(name, passed, observed.estimate);
  within(observed);
  return checks_.back().passed;
}

void Checks::report(const std::string& name, const stats::Interval& observed) {
  report(name, observed.estimate);
  within(observed);
}

void Checks::report_all(const Checks& other) {
  std::ranges::copy_if(other.checks_, std::back_inserter(checks_),
                       [](const Check& check) { return check.kind == CheckKind::Reported; });
}

void Checks::note(const std::string& clause) {
  if (!contains(notes_, clause)) notes_.push_back(clause);
}

void Checks::left_out(const std::string& what) {
  note("left out: " + what);
  left_out_.push_back(what);
}

std::vector<Check> Checks::standing_checks() const {
  std::vector<Check> checks = checks_;
  for (Check& check : checks) {
    if (!missing_.empty() && !contains(failed_by_a_run_, check.name)) check.passed = kUndecided;
  }
  return checks;
}

Decision Checks::decision() const {
  std::optional<Decision> all;
  for (const Check& check : standing_checks()) {
    if (check.kind == CheckKind::Conclusion) all = both(all.value_or(kHolds), check.passed);
  }
  return all.value_or(kUndecided);
}

void Checks::conclude(Verdict& verdict) const {
  verdict.checks = standing_checks();
  const auto select = [&](CheckKind kind, Decision passed) {
    CheckList selection;
    for (const Check& check : verdict.checks) {
      if (check.kind == kind && check.passed == passed) selection.push_back(&check);
    }
    return selection;
  };
  const std::size_t figures = select(CheckKind::Figure, true).size();
  const std::size_t unchecked = std::ranges::count_if(verdict.checks, [](const Check& check) {
    return check.kind == CheckKind::Reported && !check.printed_text.empty();
  });
  if (const CheckList failed = select(CheckKind::Conclusion, false); !failed.empty()) {
    verdict.outcome = verdict.question ? Outcome::Unsupported : Outcome::Contradicted;
    verdict.reason = "The rule fails: it asks for " + list(failed);
  } else if (!missing_.empty()) {
    verdict.outcome = Outcome::Inconclusive;
    verdict.reason = "The rule needs all of its runs";
  } else if (const CheckList open = select(CheckKind::Conclusion, {});
             !open.empty() || select(CheckKind::Conclusion, true).empty()) {
    verdict.outcome = Outcome::Inconclusive;
    verdict.reason = "Too little evidence to decide" + (open.empty() ? "" : " on " + list(open));
  } else if (const CheckList differing = select(CheckKind::Figure, false); !differing.empty()) {
    verdict.outcome = Outcome::NumbersDiffer;
    verdict.reason = "The conclusion holds, but not the printed " + list(differing);
  } else if (const CheckList unsure = select(CheckKind::Figure, {}); !unsure.empty()) {
    verdict.outcome = Outcome::Inconclusive;
    verdict.reason =
        "The conclusion holds, but there is too little evidence to check " + list(unsure);
  } else if (verdict.question) {
    verdict.outcome = Outcome::Supported;
    verdict.reason = "Every part of the rule holds";
  } else {
    verdict.outcome =
        evidence_ == EvidenceKind::Printed ? Outcome::Consistent : Outcome::Reproduced;
    verdict.reason =
        evidence_ == EvidenceKind::Printed
            ? "The paper's printed numbers agree with each other and with the rule"
        : figures == 0 ? "The conclusion holds, and its printed figures were not checked"
        : unchecked > 0
            ? fmt::format(
                  "The conclusion holds; "
                  "of {} printed figures, {} had no rule on this evidence, and the other {} passed",
                  figures + unchecked, unchecked, figures)
            : fmt::format("The conclusion holds, and {} of {} printed figures match", figures,
                          figures);
  }
  if (!missing_.empty()) verdict.reason += fmt::format("; missing: {}", fmt::join(missing_, "; "));
  for (const std::string& note : notes_) verdict.reason += "; " + note;
  verdict.reason += '.';
  if (missing_.empty() || !failed_by_a_run_.empty()) {
    verdict.finding = finding_;
    verdict.brief = brief_;
    verdict.highlight = highlight_;
    verdict.plotted = plotted_;
  } else {
    verdict.finding = "no answer yet, since some runs are missing" +
                      (finding_.empty() ? "" : "; so far, " + finding_);
  }
  if (verdict.question) verdict.bearing = meanings_.at(verdict.outcome);
}

}  // namespace qkspec::bench
