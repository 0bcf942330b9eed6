// The paper's first claim (§6) is that a model's strongest previous-token heads have a rotational
// spectrum under RoPE, and not under other positions. We take each model's top k heads by their
// attention on the previous token, rank each one's D_head among all of the model's heads, and call
// the median rank the model's score. The RoPE models must all score above the others, and an exact
// permutation test says how easily chance would give that. Models of one family are not
// independent, so on any set but the paper's seven the test permutes families.
#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/ranges.h>
#include "bench/claims/shared/model_rules.hpp"
#include "bench/report/charts.hpp"
#include "stats/describe.hpp"
#include "stats/mann_whitney.hpp"

namespace qkspec::bench::claims::clustering {
namespace {

constexpr const char* kRule =
    "§6. A model's score is the median D_head percentile of its top k heads by prev. "
    "At each k in 1, 3, 5, 10, every RoPE model must score above every other, with p < 0.05 by an exact one-sided permutation test. "
    "On any set but the paper's seven, p is over families, so siblings add nothing.";

using stats::Alternative;
using std::size_t;

const std::vector<size_t> kJudgedKs{1, 3, kTopHeads, 10};

stats::TestResult test_separation(Checks& checks, size_t k, const Groups& models,
                                  const Groups& units) {
  stats::TestResult test = units.test();
  checks.conclusion(fmt::format("a gap between the RoPE models and the rest at k = {}", k),
                    models.gap() > 0, models.gap());
  checks.conclusion(fmt::format("p < 0.05 at k = {}", k),
                    significant(test.p, units.test(Alternative::Less).p), test.p);
  return test;
}

bool are_the_seven(const Models& models) {
  return models.size() == seven_models().size() &&
         std::ranges::all_of(models, &ScannedModel::in_paper);
}

Scores score(const Models& models, size_t k, std::string_view measure = column::kDHead) {
  return score_models(models, k, measure, with_rope);
}

// What the test permutes: the paper's seven models, or else families.
const Groups& units_of(const Models& models, const Scores& scores) {
  return are_the_seven(models) ? scores.models : scores.families;
}

double head_level_p(const Models& models) {
  Groups heads;
  for (const ScannedModel& model : models) {
    for (const double percentile : schema::top_percentiles(model.heads, kTopHeads))
      heads.add(model.rotary(), percentile);
  }
  return stats::mann_whitney(heads.high, heads.low, Alternative::TwoSided,
                             stats::RankMethod::Normal)
      .p;
}

// "their top 3, 5 and 10 heads".
std::string top_heads(std::vector<size_t> ks) {
  if (ks == std::vector<size_t>{1}) return "the top head alone";
  const size_t last = ks.back();
  ks.pop_back();
  return fmt::format("their top {}{}{} heads", fmt::join(ks, ", "), ks.empty() ? "" : " and ",
                     last);
}

std::string brief(const Models& models, double p) {
  std::vector<size_t> ordered;
  std::vector<size_t> mixed;
  for (const size_t k : kJudgedKs)
    (score(models, k).models.gap() > 0 ? ordered : mixed).push_back(k);
  if (ordered.empty())
    return fmt::format("the {} models are not in the paper's order", models.size());
  if (!mixed.empty())
    return fmt::format(
        "the {} models are in the paper's order by {}, but not by {}, which fails our rule",
        models.size(), top_heads(ordered), top_heads(mixed));
  if (p < kLevel) return fmt::format("{0} of {0} models, p = {1:.2g}", models.size(), p);
  return fmt::format("{} models agree, but come from too few families to be sure", models.size());
}

// Names the two models that are furthest out of order.
void note_swap(Checks& checks, const Models& models, size_t k, const Groups& scores) {
  const auto named = [&](bool rotary, double score) {
    const auto model = std::ranges::find_if(models, [&](const ScannedModel& one) {
      return one.rotary() == rotary && schema::model_score(one.heads, k) == score;
    });
    return fmt::format("{} ({:.2f})", model->short_name(), score);
  };
  if (scores.gap() <= 0)
    checks.note(fmt::format("at k = {}, {} is not above {}", k,
                            named(true, stats::minimum(scores.high)),
                            named(false, stats::maximum(scores.low))));
}

void judge(const Evidence& evidence, Checks& checks) {
  const Models& models = evidence.models;
  const Scores usual = score(models, kTopHeads);
  if (!usual.models.has_both())
    return checks.cannot_judge(Lack::Cause::NotMeasured,
                               "There is no pair of a RoPE model and another to compare");
  for (const ScannedModel& model : models)
    checks.figure_if(model.in_paper(), model.label + " score",
                     schema::model_score(model.heads, kTopHeads));
  for (const size_t k : kJudgedKs) {
    const Scores scores = score(models, k);
    test_separation(checks, k, scores.models, units_of(models, scores));
    note_swap(checks, models, k, scores.models);
  }
  const stats::TestResult test = units_of(models, usual).test();
  checks.report("p over models", usual.models.test().p);
  checks.report("p over families", usual.families.test().p);
  checks.figure_unless_own("p", test.p);
  checks.figure_unless_own("head-level p", head_level_p(models));
  if (test.least_p) checks.report("least possible p", *test.least_p);
  if (test.least_p && !are_the_seven(models))
    checks.note(fmt::format("p is over {} families of {} models, which allow no less than {:.3g}",
                            usual.families.high.size() + usual.families.low.size(), models.size(),
                            *test.least_p));
  checks.in_brief(brief(models, test.p));
  checks.finding(fmt::format(
      "by their top five heads, {} {} RoPE models rank above the other {}; p = {:.2g} over models, {:.2g} over families{}",
      usual.models.gap() > 0 ? "all" : "not all", usual.models.high.size(), usual.models.low.size(),
      usual.models.test().p, usual.families.test().p,
      checks.decision() == kFails ? ". In all, " + brief(models, test.p) : ""));
  plot_scores(checks, models, column::kDHead,
              checks.on_own_evidence() ? Whose::Ours : Whose::Papers);
}

void judge_printed(Checks& checks) {
  Groups models;
  for (const std::string& label : seven_models())
    models.add(find_model(label)->positions == Positions::Rope,
               checks.printed(label + " score").value);
  for (const auto& [row, scores] :
       {std::pair{"with RoPE", models.high}, {"without RoPE", models.low}}) {
    for (const double score : scores)
      checks.plot({.row = row, .value = score, .legend = "the paper's 7 models"});
  }
  checks.figure("p", test_separation(checks, kTopHeads, models, models).p);
}

Charts charts(const Evidence& evidence, const Paper& paper) {
  const Scores scores = score(evidence.models, kTopHeads);
  const Groups& units = units_of(evidence.models, scores);
  return {percentiles_by_model(evidence.models, paper),
          permutation_distribution(units.high, units.low)};
}

// Only the order is asked for, since one model fewer than seven cannot give p < 0.05.
Sensitivities vary(const Evidence& evidence, const Checks& blank) {
  constexpr const char* kShown = "least gap";
  const auto in_order = [=](const Models& models, Checks& checks, const std::vector<size_t>& ks,
                            std::string_view measure = column::kDHead) {
    std::vector<double> gaps(ks.size());
    std::ranges::transform(ks, gaps.begin(),
                           [&](size_t k) { return score(models, k, measure).models.gap(); });
    if (const double gap = stats::minimum(gaps); !std::isnan(gap))
      checks.conclusion(kShown, gap > 0, gap);
  };
  const auto choose = [&](Sensitivity& among, const std::string& label, const Models& models,
                          const std::vector<size_t>& ks,
                          std::string_view measure = column::kDHead) {
    among.choices.push_back(try_rule(
        label, [&](Checks& checks) { in_order(models, checks, ks, measure); }, kShown, blank));
  };
  Sensitivity few{"the number k of top heads"};
  Sensitivity many{"k, beyond the rule's range"};
  for (size_t k = 1; k <= 50; ++k)
    choose(k <= kJudgedKs.back() ? few : many, fmt::format("k = {}", k), evidence.models, {k});
  Sensitivity measures{"the measure"};
  for (const char* measure : {column::kDHead, column::kDirFrac, column::kImagMass}) {
    if (std::ranges::all_of(evidence.models,
                            [&](const auto& model) { return model.heads.has(measure); }))
      choose(measures, measure, evidence.models, kJudgedKs, measure);
  }
  Sensitivity pooled{"k, with the author's tables added for the models that we lack"};
  Models both = evidence.models;
  std::ranges::copy(evidence.authors_models, std::back_inserter(both));
  for (const size_t k : evidence.authors_models.empty() ? std::vector<size_t>() : kJudgedKs)
    choose(pooled, fmt::format("pooled, k = {}", k), both, {k});
  const auto usual = [&](const Evidence& on, Checks& checks) {
    in_order(on.models, checks, kJudgedKs);
  };
  Sensitivity each_model = omit_each_family(usual, kShown, evidence, blank,
                                            [](const ScannedModel& model) { return model.label; });
  each_model.varied = "the model left out";
  Sensitivities all{
      few, many, measures, each_model, omit_each_family(usual, kShown, evidence, blank), pooled};
  for (Sensitivity& kind : all) {
    kind.criterion = "the order of the models";
    kind.value_name = kShown;
  }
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
      .title =
          "Previous-token heads are rotational under RoPE, and not under learned positions or ALiBi",
      .panel =
          Panel{"The paper's fingerprint: rotation",
                "rank by rotation; a dot is the median of a model's top five previous-token heads",
                Panel::Scale::Ranks}};
}

}  // namespace qkspec::bench::claims::clustering
