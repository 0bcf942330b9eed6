#include <algorithm>
#include <cmath>
#include <set>

#include "bench/harness/claim.hpp"
#include "bench/harness/figures.hpp"
#include "qk/scan/summary.hpp"
#include "stats/describe.hpp"
#include "stats/mann_whitney.hpp"
#include "stats/permutation.hpp"

namespace qkspec::bench::claims {
namespace {

constexpr const char* kRule =
    "§6. A model's score is the median D_head percentile of its top k heads by prev. At each k "
    "in 1, 3, 5, 10, every RoPE model must score above every other, with p < 0.05 by an exact "
    "one-sided permutation test. On any set but the paper's seven, p is over families, so "
    "siblings add nothing.";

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

bool the_seven(const std::vector<Model>& models) {
  return models.size() == seven_models().size() &&
         std::all_of(models.begin(), models.end(), std::mem_fn(&Model::in_paper));
}

struct Scores {
  Sides models;
  Sides heads;
  Sides units;  // of the test: the paper's seven models, or else families
};

Scores score(const std::vector<Model>& models, std::size_t k,
             const std::string& measure = "D_head") {
  Scores scores;
  std::map<std::pair<bool, std::string>, std::vector<double>> families;
  for (const Model& model : models) {
    const std::vector<double> top = scan::top_percentiles(model.heads, k, measure);
    scores.models.add(model.rotary(), stats::median(top));
    families[{model.rotary(), model.family}].push_back(stats::median(top));
    for (const double percentile : top) scores.heads.add(model.rotary(), percentile);
  }
  for (const auto& [family, values] : families) scores.units.add(family.first, stats::mean(values));
  if (the_seven(models)) scores.units = scores.models;
  return scores;
}

void judge(const Inputs& inputs, Checks& checks) {
  for (const Model& model : inputs.models)
    checks.figure_if(model.in_paper(), model.label + " score",
                     stats::median(scan::top_percentiles(model.heads, kPrintedK)));
  for (const std::size_t k : {1, 3, 5, 10}) {
    const auto [models, heads, units] = score(inputs.models, k);
    const stats::TestResult test = test_separation(checks, k, models, units);
    if (k != kPrintedK) continue;
    checks.statistic("p", test.p);
    checks.statistic("head-level p",
                     stats::mann_whitney(heads.rope, heads.other, Alternative::TwoSided,
                                         stats::RankMethod::Normal)
                         .p);
    if (!test.least_p) continue;
    checks.report("least possible p", *test.least_p);
    if (!the_seven(inputs.models)) {
      checks.note(fmt::format("p is over {} families of {} models, which allow no less than {:.3g}",
                              units.rope.size() + units.other.size(), inputs.models.size(),
                              *test.least_p));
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

Figures figures(const Inputs& inputs) {
  const Sides units = score(inputs.models, kPrintedK).units;
  return {percentiles_by_model(inputs.models), permutation_distribution(units.rope, units.other)};
}

// Only the order is asked for: one model fewer than seven cannot give p < 0.05.
std::vector<Sensitivity> vary(const Inputs& inputs, const Checks& /*blank*/) {
  std::vector<Sensitivity> all;
  const auto choose = [&](const std::string& varied, const std::string& label,
                          const std::vector<Model>& models, const std::vector<std::size_t>& ks,
                          const std::string& measure = "D_head") {
    if (all.empty() || all.back().varied != varied)
      all.push_back({varied, "the order of the models", "least gap"});
    std::vector<double> gaps(ks.size());
    std::ranges::transform(ks, gaps.begin(),
                           [&](std::size_t k) { return score(models, k, measure).models.gap(); });
    const double gap = stats::quantile(gaps, 0);  // NaN if a side is empty
    all.back().choices.push_back({label, std::isnan(gap) ? Decision() : gap > 0, gap});
  };
  const std::vector<std::size_t> usual{1, 3, 5, 10};
  for (std::size_t k = 1; k <= 50; ++k) choose("k", fmt::format("k = {}", k), inputs.models, {k});
  for (const char* measure : {"D_head", "dir_frac", "imag_mass"}) {
    if (std::ranges::all_of(inputs.models,
                            [&](const Model& model) { return model.heads.has(measure); }))
      choose("the measure", measure, inputs.models, usual, measure);
  }
  for (const auto member : {&Model::label, &Model::family}) {
    std::set<std::string> names;
    for (const Model& model : inputs.models) names.insert(model.*member);
    for (const std::string& name : names) {
      std::vector<Model> rest = inputs.models;
      std::erase_if(rest, [&](const Model& model) { return model.*member == name; });
      choose(member == &Model::label ? "the model left out" : "the family left out",
             "without " + name, rest, usual);
    }
  }
  std::vector<Model> pooled = inputs.pool;
  pooled.insert(pooled.end(), inputs.models.begin(), inputs.models.end());
  for (const std::size_t k : inputs.pool.empty() ? std::vector<std::size_t>() : usual)
    choose("k with the author's pooled", fmt::format("pooled, k = {}", k), pooled, {k});
  return all;
}

}  // namespace

Claim clustering() {
  return {.id = "clustering",
          .statement =
              "Previous-token heads are rotational under RoPE, and not under learned-absolute "
              "positions or ALiBi.",
          .rule = kRule,
          .headline = "p",
          .needs = {.models = seven_models(),
                    .columns = {"D_head", "prev"},
                    .other_models = true,
                    .pooled = true},
          .remedy = kNeedsBehaviour,
          .judge = judge,
          .judge_printed = judge_printed,
          .objection = objection,
          .figures = figures,
          .vary = vary};
}

}  // namespace qkspec::bench::claims
