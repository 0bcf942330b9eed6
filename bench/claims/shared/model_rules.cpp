#include "bench/claims/shared/model_rules.hpp"

#include <algorithm>

#include <set>
#include "bench/report/charts.hpp"
#include "stats/adjust.hpp"
#include "stats/clustered_partial.hpp"
#include "stats/describe.hpp"
#include "stats/permutation.hpp"

namespace qkspec::bench::claims {
namespace {

std::vector<stats::Sample> columns(const ScannedModel& model, const Labels& names) {
  std::vector<stats::Sample> samples(names.size());
  std::ranges::transform(names, samples.begin(), [&](const std::string& name) {
    return stats::Sample(schema::complete_column(model.heads, name));
  });
  return samples;
}

Labels phase_controls() { return {column::kDirFrac, column::kRopeImagFrac, column::kFreqCentroid}; }

stats::Statistic d_head_partial(const ScannedModel& model, const Labels& controls) {
  return stats::clustered_partial(model["layer"], model[column::kDHead], model[column::kPrev],
                                  columns(model, controls));
}

}  // namespace

double Groups::gap() const { return stats::minimum(high) - stats::maximum(low); }

stats::TestResult Groups::test(stats::Alternative way) const {
  return stats::permutation_test(high, low, way);
}

Scores score_models(const Models& models, std::size_t k, std::string_view measure,
                    bool (*is_high)(const ScannedModel&)) {
  Scores scores;
  std::map<std::pair<bool, std::string>, std::vector<double>> families;
  for (const ScannedModel& model : models) {
    const double score = schema::model_score(model.heads, k, measure);
    scores.models.add(is_high(model), score);
    families[{is_high(model), model.family}].push_back(score);
  }
  for (const auto& [family, values] : families)
    scores.families.add(family.first, stats::mean(values));
  return scores;
}

double check_families(Checks& checks, const Scores& scores) {
  const double p = scores.families.test().p;
  checks.conclusion("p < 0.05 over families",
                    significant(p, scores.families.test(stats::Alternative::Less).p), p);
  return p;
}

std::size_t count_models(const Models& stacks) {
  std::set<std::string> names;
  for (const ScannedModel& stack : stacks)
    names.insert(stack.heads.has("model") ? stack.heads.text("model", 0) : stack.label);
  return names.size();
}

void plot_scores(Checks& checks, const Models& models, std::string_view measure, Whose whose) {
  const std::string legend = fmt::format(
      "{} {} models", whose == Whose::Ours ? "our" : "the paper's", count_models(models));
  for (const ScannedModel& model : rope_first(models)) {
    const double score = schema::model_score(model.heads, kTopHeads, measure);
    checks.plot(
        {.row = model.rotary() ? "with RoPE" : "without RoPE",
         .value = score,
         .whose = whose,
         .legend = legend,
         .label = schema::third_of(score) == schema::Third::Middle ? model.short_name() : ""});
  }
}

double prev_rank_of_largest_effect(const ScannedModel& model) {
  const std::vector<std::size_t> by_prev = model.ranked_by(column::kPrev);
  return static_cast<double>(std::ranges::find(by_prev, model.ranked_by(column::kDIndRope)[0]) -
                             by_prev.begin() + 1);
}

Decision check_phase_ablation(Checks& checks, const ScannedModel& model) {
  const double rank = prev_rank_of_largest_effect(model);
  const double largest = model[column::kDIndRope][model.ranked_by(column::kDIndRope)[0]];
  return checks.conclusion(model.label + " largest effect on a top-2 prev head",
                           rank <= 2 && largest > 0, rank);
}

stats::Interval d_head_partial_interval(const ScannedModel& model) {
  return stats::cluster_bootstrap(model["layer"], d_head_partial(model, {column::kDirFrac}));
}

Decision check_incremental_validity(Checks& checks, const ScannedModel& model,
                                    const stats::Interval& partial) {
  return checks.conclusion(model.label + " interval above 0", above(partial, 0), partial);
}

std::vector<Decision> check_phase_attenuation(Checks& checks, const Models& models) {
  std::vector<stats::TestResult> tests;
  std::vector<double> p(models.size());
  for (std::size_t i = 0; i < p.size(); ++i)
    p[i] = tests
               .emplace_back(
                   stats::spearman(schema::complete_column(models[i].heads, column::kRopeImagFrac),
                                   models[i][column::kPrev]))
               .p;
  const std::vector<double> q = stats::adjust(p).q;
  std::vector<Decision> decisions;
  for (std::size_t i = 0; i < q.size(); ++i) {
    const ScannedModel& model = models[i];
    const Decision correlates =
        checks.conclusion(model.label + " rope_imag_frac rising with prev, q < 0.05",
                          significantly_positive(tests[i].statistic, q[i]), q[i]);
    const double share = attenuation(model, stats::Partial::ResidualRanks);
    decisions.push_back(both(
        correlates, checks.conclusion(model.label + " attenuation over 25%", share > 0.25, share)));
  }
  return decisions;
}

double attenuation(const ScannedModel& model, stats::Partial kind) {
  const auto partial = [&](const Labels& controls) {
    if (model.heads.rows() < controls.size() + 3) return kMissing;
    return stats::partial_coefficient(model[column::kDHead], model[column::kPrev],
                                      columns(model, controls), kind);
  };
  return 1 - partial(phase_controls()) / partial({column::kDirFrac});
}

stats::Interval attenuation_interval(const ScannedModel& model) {
  const stats::Statistic with_phase = d_head_partial(model, phase_controls());
  const stats::Statistic without = d_head_partial(model, {column::kDirFrac});
  return stats::cluster_bootstrap(model["layer"], [&](std::span<const std::size_t> rows) {
    return 1 - with_phase(rows) / without(rows);
  });
}

bool screened(const ScannedModel& model, const std::string& effect) {
  const std::string column = column::sequences(effect);
  return model.heads.has(column) && stats::minimum(model[column]) < stats::maximum(model[column]);
}

void rise_figures(Checks& checks, const std::string& prefix, const ScannedModel& model,
                  const std::string& effect, std::size_t row) {
  const Printed& before = checks.printed(prefix + "loss before");
  const Printed& after = checks.printed(prefix + "loss after");
  const Printed printed_rise(fmt::format("{:.2f}", after.value - before.value));
  const double rise = model[effect][row];
  checks.derived_figure(prefix + "rise", printed_rise, rise,
                        printed_rise.admits(rise, before.rounding + after.rounding));
  if (!model.heads.has(column::baseline(effect))) return;
  const double baseline = model[column::baseline(effect)][row];
  checks.figure(prefix + "loss before", baseline);
  checks.figure(prefix + "loss after", baseline + rise);
}

}  // namespace qkspec::bench::claims
