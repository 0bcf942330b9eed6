// §6. A model's score is the median D_head percentile of its top k heads by `prev`. At each k in
// 1, 3, 5, 10, every RoPE model must score above every other, with p < 0.05 by an exact one-sided
// permutation test. On any set but the paper's seven, p is over families, so siblings add nothing.
#include <algorithm>

#include "bench/harness/claim.hpp"
#include "qk/scan/summary.hpp"
#include "stats/describe.hpp"
#include "stats/mann_whitney.hpp"
#include "stats/permutation.hpp"

namespace qkspec::bench::claims {
namespace {

using stats::Alternative;
constexpr std::size_t kPrintedK = 5;

struct Sides {
  std::vector<double> rope;
  std::vector<double> other;

  void add(bool rotary, double value) { (rotary ? rope : other).push_back(value); }
  [[nodiscard]] double gap() const { return stats::quantile(rope, 0) - stats::quantile(other, 1); }
};

stats::TestResult test_separation(Checks& checks, std::size_t k, const Sides& models,
                                  const Sides& units) {
  stats::TestResult test = stats::permutation_test(units.rope, units.other, Alternative::Greater);
  const double opposite = stats::permutation_test(units.rope, units.other, Alternative::Less).p;
  checks.conclusion(fmt::format("a gap between the RoPE models and the rest at k = {}", k),
                    models.gap() > 0, models.gap());
  checks.conclusion(fmt::format("p < 0.05 at k = {}", k), significant(test.p, opposite), test.p);
  return test;
}

void judge(const Inputs& inputs, Checks& checks) {
  const bool the_seven =
      inputs.models.size() == seven_models().size() &&
      std::all_of(inputs.models.begin(), inputs.models.end(), std::mem_fn(&Model::in_paper));
  for (const std::size_t k : {1, 3, 5, 10}) {
    Sides models;
    Sides heads;
    std::map<std::pair<bool, std::string>, std::vector<double>> families;
    for (const Model& model : inputs.models) {
      const std::vector<double> top = scan::top_percentiles(model.heads, k);
      const double score = stats::median(top);
      models.add(model.rotary(), score);
      families[{model.rotary(), model.family}].push_back(score);
      for (const double percentile : top) heads.add(model.rotary(), percentile);
      if (k == kPrintedK) checks.figure_if(model.in_paper(), model.label + " score", score);
    }
    Sides by_family;
    for (const auto& [family, scores] : families) by_family.add(family.first, stats::mean(scores));
    const stats::TestResult test =
        test_separation(checks, k, models, the_seven ? models : by_family);
    if (k != kPrintedK) continue;
    checks.statistic("p", test.p);
    checks.statistic("head-level p",
                     stats::mann_whitney(heads.rope, heads.other, Alternative::TwoSided,
                                         stats::RankMethod::Normal)
                         .p);
    if (!test.least_p) continue;
    checks.report("least possible p", *test.least_p);
    if (!the_seven) {
      checks.note(fmt::format("p is over {} families of {} models, which allow no less than {:.3g}",
                              families.size(), inputs.models.size(), *test.least_p));
    }
  }
}

void judge_printed(Checks& checks) {
  Sides models;
  for (const PaperModel& model : std::span(kPaperModels).first(seven_models().size())) {
    models.add(model.positions == Positions::Rope,
               checks.printed(std::string(model.label) + " score").value);
  }
  checks.figure("p", test_separation(checks, kPrintedK, models, models).p);
}

std::string objection(const Inputs& inputs) {
  const auto rotary =
      std::count_if(inputs.models.begin(), inputs.models.end(), std::mem_fn(&Model::rotary));
  return rotary == 0 || rotary == std::ssize(inputs.models)
             ? "There is no pair of a RoPE model and another to compare"
             : "";
}

}  // namespace

Claim clustering() {
  return {.id = "clustering",
          .statement =
              "Previous-token heads are rotational under RoPE, and not under learned-absolute "
              "positions or ALiBi.",
          .headline = "p",
          .needs = {.models = seven_models(), .columns = {"D_head", "prev"}, .other_models = true},
          .remedy = kNeedsBehaviour,
          .judge = judge,
          .judge_printed = judge_printed,
          .objection = objection};
}

}  // namespace qkspec::bench::claims
