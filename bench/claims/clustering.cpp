#include <algorithm>
#include <cmath>
#include <set>

#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"
#include "stats/describe.hpp"
#include "stats/mann_whitney.hpp"
#include "stats/permutation.hpp"

namespace qkspec::bench::claims::clustering {
namespace {

constexpr const char* kRule =
    "§6. A model's score is the median D_head percentile of its top k heads by prev. "
    "At each k in 1, 3, 5, 10, every RoPE model must score above every other, with p < 0.05 by an exact one-sided permutation test. "
    "On any set but the paper's seven, p is over families, so siblings add nothing.";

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

bool the_seven(const Models& models) {
  return models.size() == seven_models().size() &&
         std::all_of(models.begin(), models.end(), std::mem_fn(&ScannedModel::in_paper));
}

struct Scores {
  Sides models;
  Sides heads;
  Sides families;
  Sides units;  // of the test: the paper's seven models, or else families
};

Scores score(const Models& models, std::size_t k, const std::string& measure = column::kDHead) {
  Scores scores;
  std::map<std::pair<bool, std::string>, std::vector<double>> families;
  for (const ScannedModel& model : models) {
    const std::vector<double> top = schema::top_percentiles(model.heads, k, measure);
    scores.models.add(model.rotary(), stats::median(top));
    families[{model.rotary(), model.family}].push_back(stats::median(top));
    for (const double percentile : top) scores.heads.add(model.rotary(), percentile);
  }
  for (const auto& [family, values] : families)
    scores.families.add(family.first, stats::mean(values));
  scores.units = the_seven(models) ? scores.models : scores.families;
  return scores;
}

void plot(Checks& checks, const Sides& models) {
  for (const double score : models.rope) checks.plot({"with RoPE", score});
  for (const double score : models.other) checks.plot({"without RoPE", score});
}

std::string cell(const Models& measured, double least_gap, const stats::TestResult& test) {
  if (!(least_gap > 0))
    return fmt::format("the {} models are not in the paper's order", measured.size());
  if (test.p < kLevel) return fmt::format("p = {:.2g}", test.p);
  std::set<std::string> families;
  for (const ScannedModel& model : measured) families.insert(model.family);
  if (families.size() == measured.size())
    return fmt::format("{} models agree, which are too few to be sure", measured.size());
  return fmt::format("{} models agree, but come from too few families to be sure", measured.size());
}

void judge(const Evidence& evidence, Checks& checks) {
  const Models& measured = evidence.models;
  const auto rotary = std::ranges::count_if(measured, &ScannedModel::rotary);
  if (rotary == 0 || rotary == std::ssize(measured))
    return checks.cannot_judge(Lack::Cause::NotMeasured,
                               "There is no pair of a RoPE model and another to compare");
  for (const ScannedModel& model : measured)
    checks.figure_if(model.in_paper(), model.label + " score",
                     schema::model_score(model.heads, kPrintedK));
  std::vector<double> gaps;
  Labels p_texts;
  stats::TestResult headline;
  for (const std::size_t k : {1, 3, 5, 10}) {
    const auto [models, heads, families, units] = score(measured, k);
    const stats::TestResult test = test_separation(checks, k, models, units);
    gaps.push_back(models.gap());
    if (k != kPrintedK) continue;
    headline = test;
    plot(checks, models);
    for (const auto& [name, sides] : {std::pair{"models", &models}, {"families", &families}}) {
      const double p = stats::permutation_test(sides->rope, sides->other, Alternative::Greater).p;
      checks.report(std::string("p over ") + name, p);
      p_texts.push_back(fmt::format("{:.2g} over {}", p, name));
    }
    checks.figure_unless_own("p", test.p);
    checks.figure_unless_own("head-level p",
                             stats::mann_whitney(heads.rope, heads.other, Alternative::TwoSided,
                                                 stats::RankMethod::Normal)
                                 .p);
    if (!test.least_p) continue;
    checks.report("least possible p", *test.least_p);
    if (!the_seven(measured)) {
      checks.note(fmt::format("p is over {} families of {} models, which allow no less than {:.3g}",
                              units.rope.size() + units.other.size(), measured.size(),
                              *test.least_p));
    }
  }
  checks.cell(cell(measured, stats::quantile(gaps, 0), headline));
  checks.finding(fmt::format("{} {} RoPE models rank above the other {}; p = {}, {}",
                             stats::quantile(gaps, 0) > 0 ? "all" : "not all", rotary,
                             std::ssize(measured) - rotary, p_texts[0], p_texts[1]));
}

void judge_printed(Checks& checks) {
  Sides models;
  for (const std::string& label : seven_models())
    models.add(find_model(label)->positions == Positions::Rope,
               checks.printed(label + " score").value);
  checks.figure("p", test_separation(checks, kPrintedK, models, models).p);
  plot(checks, models);
}

Charts charts(const Evidence& evidence, const Paper& paper) {
  const Sides units = score(evidence.models, kPrintedK).units;
  return {percentiles_by_model(evidence.models, paper),
          permutation_distribution(units.rope, units.other)};
}

// Only the order is asked for: one model fewer than seven cannot give p < 0.05.
Sensitivities vary(const Evidence& evidence, const Checks& /*blank*/) {
  const Models& measured = evidence.models;
  Sensitivities all;
  const auto choose = [&](const std::string& varied, const std::string& label, const Models& models,
                          const std::vector<std::size_t>& ks,
                          const std::string& measure = column::kDHead) {
    if (all.empty() || all.back().varied != varied)
      all.push_back({varied, "the order of the models", "least gap"});
    std::vector<double> gaps(ks.size());
    std::ranges::transform(ks, gaps.begin(),
                           [&](std::size_t k) { return score(models, k, measure).models.gap(); });
    const double gap = stats::quantile(gaps, 0);  // NaN if a side is empty
    all.back().choices.push_back({label, std::isnan(gap) ? kUndecided : gap > 0, gap});
  };
  const std::vector<std::size_t> usual{1, 3, 5, 10};
  for (std::size_t k = 1; k <= 50; ++k) choose("k", fmt::format("k = {}", k), measured, {k});
  for (const char* measure : {column::kDHead, column::kDirFrac, column::kImagMass}) {
    if (std::ranges::all_of(measured,
                            [&](const ScannedModel& model) { return model.heads.has(measure); }))
      choose("the measure", measure, measured, usual, measure);
  }
  for (const auto member : {&ScannedModel::label, &ScannedModel::family}) {
    std::set<std::string> names;
    for (const ScannedModel& model : measured) names.insert(model.*member);
    for (const std::string& name : names) {
      Models rest = measured;
      std::erase_if(rest, [&](const ScannedModel& model) { return model.*member == name; });
      choose(member == &ScannedModel::label ? "the model left out" : "the family left out",
             "without " + name, rest, usual);
    }
  }
  Models pooled = measured;
  std::ranges::copy(evidence.authors_models, std::back_inserter(pooled));
  for (const std::size_t k : pooled.size() > measured.size() ? usual : std::vector<std::size_t>())
    choose("k, with the author's tables added for the models that we lack",
           fmt::format("pooled, k = {}", k), pooled, {k});
  return all;
}

}  // namespace

Claim claim() {
  return {
      .id = "clustering",
      .statement =
          "Heads that attend to the previous token have a rotational spectrum under RoPE positions, and not under others.",
      .rule = kRule,
      .headline = "p",
      .needs = {Scans{.models = seven_models(),
                      .columns = {column::kDHead, column::kPrev},
                      .authors = AuthorsScans::Unmeasured},
                EveryScan{language_models(), {column::kDHead, column::kPrev}, is_language_model}},
      .judge = judge,
      .judge_printed = judge_printed,
      .charts = charts,
      .vary = vary,
      .headline_claim = true,
      .title = "Only RoPE makes previous-token heads rotational"};
}

}  // namespace qkspec::bench::claims::clustering
