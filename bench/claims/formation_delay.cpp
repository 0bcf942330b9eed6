#include <algorithm>
#include <cmath>

#include "bench/harness/claim.hpp"
#include "bench/harness/figures.hpp"
#include "bench/harness/seeds.hpp"
#include "bench/harness/sensitivity.hpp"
#include "stats/adjust.hpp"
#include "stats/describe.hpp"
#include "stats/mann_whitney.hpp"

namespace qkspec::bench::claims {
namespace {

constexpr const char* kRule =
    "§10. Four one-sided contrasts of formation steps must all have q < 0.05, by exact "
    "Mann–Whitney tests that honour ties and Benjamini–Hochberg.";

using stats::Alternative;
using std::size_t;

struct Contrast {
  std::string name;
  std::string later;
  std::string earlier;
};

std::vector<Contrast> contrasts() {  // in the order of the paper's table
  return {{"P1", "rope free", "ape free"},
          {"P3", "ape sym", "ape free"},
          {"P4", "rope sym", "rope free"},
          {"P2", "rope imag", "rope free"}};
}

// Where the printed q are wrong, says so if leaving out the step-up minimum gives them all.
void explain_printed_q(Checks& checks, const std::vector<double>& q) {
  bool differs = false;
  bool explained = true;
  for (size_t i = 0; i < q.size(); ++i) {
    const Printed& printed = checks.printed(contrasts()[i].name + " q");
    differs |= !printed.admits(q[i]);
    explained &= printed.admits(checks.printed(contrasts()[i].name + " p").value *
                                static_cast<double>(q.size()) / static_cast<double>(i + 1));
  }
  if (differs && explained)
    checks.note("the printed q are p*4/rank, without Benjamini-Hochberg's step-up minimum");
}

// Likewise where a printed p is what a test that ignores ties would give.
void explain_printed_p(Checks& checks, const std::string& name, std::vector<double> later,
                       std::vector<double> earlier, double p) {
  const Printed& printed = checks.printed(name + " p");
  const double u = stats::mann_whitney(later, earlier, Alternative::Greater).statistic;
  // Distinct values with the same U.
  double pairs_left = std::floor(u);
  for (size_t i = 0; i < earlier.size(); ++i) earlier[i] = static_cast<double>(i);
  for (size_t i = 0; i < later.size(); ++i) {
    const double beaten = std::min(pairs_left, static_cast<double>(earlier.size()));
    later[i] = beaten - 1 / static_cast<double>(i + 2);
    pairs_left -= beaten;
  }
  if (!printed.admits(p) &&
      printed.admits(stats::mann_whitney(later, earlier, Alternative::Greater).p)) {
    checks.note(fmt::format("{}'s printed p ignores a tie", name));
  }
}

void check_q(Checks& checks, const std::vector<double>& p, const std::vector<double>& opposite_p,
             bool own) {
  const std::vector<double> q = stats::adjust(p).q;
  const std::vector<double> opposite_q = stats::adjust(opposite_p).q;
  checks.statistic("max_q", stats::quantile(q, 1));
  for (size_t i = 0; i < q.size(); ++i) {
    const Contrast contrast = contrasts()[i];
    checks.conclusion(
        fmt::format("{} later than {} with q < 0.05", contrast.later, contrast.earlier),
        significant(q[i], opposite_q[i]), q[i]);
    checks.statistic(contrast.name + " q", q[i]);
  }
  if (!own) explain_printed_q(checks, q);
}

void judge(const Inputs& inputs, Checks& checks) {
  const auto arms = read_formation(inputs, checks);
  if (!all_ranked(arms)) return;
  std::vector<double> p;
  std::vector<double> opposite_p;
  for (const auto& [name, later, earlier] : contrasts()) {
    const std::vector<double>& x = arms.at(later).ranked;
    const std::vector<double>& y = arms.at(earlier).ranked;
    p.push_back(stats::mann_whitney(x, y, Alternative::Greater).p);
    opposite_p.push_back(stats::mann_whitney(x, y, Alternative::Less).p);
    checks.statistic(name + " p", p.back());
    checks.statistic(name + " effect", stats::rank_biserial(x, y));
    checks.statistic(name + " shift", stats::hodges_lehmann(x, y));
    if (!inputs.own()) explain_printed_p(checks, name, x, y, p.back());
  }
  check_q(checks, p, opposite_p, inputs.own());
  for (const std::string& arm : grid_arms()) {
    mean_figure(checks, inputs, arm, arms.at(arm));
    checks.statistic(arm + " sd", arms.at(arm).summary().deviation);
  }
}

void judge_printed(Checks& checks) {
  std::vector<double> p;
  std::vector<double> opposite_p;  // at least 1 − p
  for (const Contrast& contrast : contrasts()) {
    p.push_back(checks.printed(contrast.name + " p").value);
    opposite_p.push_back(1 - p.back());
  }
  check_q(checks, p, opposite_p, false);
}

Figures figures(const Inputs& inputs) {
  Figures all = formation_by_arm(inputs);
  all[0].file = "formation";
  return all;
}

std::vector<Sensitivity> vary(const Inputs& inputs, const Checks& blank) {
  return vary_formation(judge, "max_q", inputs, blank);
}

}  // namespace

Claim formation_delay() {
  return {.id = "formation-delay",
          .statement = "Every constraint delays the formation of induction.",
          .rule = kRule,
          .headline = "max_q",
          .needs = {.arms = grid_arms(), .formation = true},
          .remedy = kNeedsGrid,
          .judge = judge,
          .judge_printed = judge_printed,
          .figures = figures,
          .vary = vary};
}

}  // namespace qkspec::bench::claims
