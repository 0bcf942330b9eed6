// What a claim's rule writes to, and the one place where checks become an outcome.
#pragma once

#include <map>

#include "bench/evidence/evidence.hpp"
#include "bench/evidence/paper.hpp"
#include "bench/harness/verdict.hpp"
#include "stats/intervals.hpp"

namespace qkspec::bench {

/// The level of every test whose rule names no other.
inline constexpr double kLevel = 0.05;

/// Too little power is not contradiction: a test fails only if the opposite is significant at the
/// same level, and an interval only if it lies wholly on the wrong side. A p of NaN fails.
Decision significant(double p, double opposite_p, double level = kLevel);
Decision significantly_positive(double effect, double two_sided_p, double level = kLevel);
Decision above(const stats::Interval& interval, double bound);

class Checks {
 public:
  Checks(const Paper& paper, std::string claim, EvidenceKind evidence)
      : paper_(paper), claim_(std::move(claim)), evidence_(evidence) {}

  /// Checks for the same claim and evidence, with nothing written yet.
  [[nodiscard]] Checks blank() const { return {paper_, claim_, evidence_}; }
  [[nodiscard]] const Paper& paper() const { return paper_; }
  [[nodiscard]] const Printed& printed(const std::string& name) const {
    return paper_.at(claim_, name);
  }

  [[nodiscard]] EvidenceKind evidence() const { return evidence_; }
  /// Whether the evidence is our own sample, and not the one that the paper's figures come from.
  [[nodiscard]] bool on_own_evidence() const { return evidence_ == EvidenceKind::Own; }

  /// A part of the rule; `name` states it. An observed NaN fails it. Returns what was decided.
  Decision conclusion(const std::string& name, Decision passed, double observed);
  Decision conclusion(const std::string& name, Decision passed, const stats::Interval& observed);
  /// A part of a rule about every run. One run can fail it, even if other runs are missing.
  Decision conclusion_of_run(const std::string& name, Decision passed, double observed);
  /// The printed figure of this name, to its printed precision unless a tolerance is given.
  void figure(const std::string& name, double observed, std::optional<double> tolerance = {});
  /// A figure that follows from printed ones, or that has a rule of its own.
  void derived_figure(const std::string& name, const Printed& printed, double observed,
                      Decision passed);
  /// A printed head, such as "5.2".
  void head_figure(const std::string& name, const std::string& observed);
  /// Shown beside the printed figure of this name, if there is one, but never checked.
  void report(const std::string& name, double observed);
  void report(const std::string& name, const stats::Interval& observed);
  /// Reports every value that `other` has reported.
  void report_all(const Checks& other);
  /// Gives the last check its 95% interval.
  void within(const stats::Interval& interval);
  void figure_if(bool checked, const std::string& name, double observed,
                 std::optional<double> tolerance = {});
  /// A printed p, q, effect, shift or deviation, which own evidence only reports, since
  /// another sample is not meant to repeat it. Returns whether it matches, if it was checked.
  Decision figure_unless_own(const std::string& name, double observed);
  /// A figure of training. The paper's own runs must give it to its printed precision. For other
  /// seeds, `for_new_seeds` decides.
  void figure_over_seeds(const std::string& name, double observed, Decision for_new_seeds);
  /// A clause for the verdict's reason.
  void note(const std::string& clause);
  /// Evidence that cannot be judged, and why. The terminal names it too.
  void left_out(const std::string& what);
  /// Runs that the rule needs, and does not have. The runs that are there may have been chosen, or
  /// be those that ended first, so they decide nothing, unless one fails a rule about every run.
  void missing(const std::string& runs) { missing_.push_back(runs); }
  /// The claim cannot be judged although its needs were met, and so is not-run.
  void cannot_judge(Lack::Cause cause, std::string why) { lack_ = {cause, std::move(why)}; }
  /// What was found, as a plain clause for the summary. It must not say that figures match.
  void finding(std::string clause) { finding_ = std::move(clause); }
  /// A headline claim's main figure in a few plain words, for the four opening rows.
  void in_brief(std::string words) { brief_ = std::move(words); }
  /// A sentence or two for the first screen. A question's is shown only if its answer survives.
  void highlight(std::string words) { highlight_ = std::move(words); }
  /// What an outcome of a question means for the paper. Unless it is told otherwise, supported
  /// confirms the paper, unsupported limits it, and inconclusive leaves it open.
  void meaning(Outcome outcome, Bearing bearing) { meanings_[outcome] = bearing; }
  /// Adds a point to the opening picture. Of the author's data, only a summary may be plotted.
  void plot(Plotted point) { plotted_.push_back(std::move(point)); }

  [[nodiscard]] const Labels& all_left_out() const { return left_out_; }
  [[nodiscard]] const std::optional<Lack>& lack() const { return lack_; }
  /// Whether the parts of the rule so far all hold. Undecided if there is none.
  [[nodiscard]] Decision decision() const;
  /// Fills in the checks, the outcome and the reason.
  void conclude(Verdict& verdict) const;

 private:
  void add(Check check, const Printed* printed);
  /// The checks, undecided where missing runs could overturn them.
  [[nodiscard]] std::vector<Check> standing_checks() const;

  const Paper& paper_;
  std::string claim_;
  EvidenceKind evidence_;
  std::vector<Check> checks_;
  std::vector<std::string> notes_;
  Labels left_out_;
  Labels missing_;
  Labels failed_by_a_run_;  // the names of those checks
  std::optional<Lack> lack_;
  std::string finding_;
  std::string brief_;
  std::string highlight_;
  std::map<Outcome, Bearing> meanings_{{Outcome::Supported, Bearing::Confirms},
                                       {Outcome::Unsupported, Bearing::Limits},
                                       {Outcome::Inconclusive, Bearing::Open}};
  std::vector<Plotted> plotted_;
};

}  // namespace qkspec::bench
