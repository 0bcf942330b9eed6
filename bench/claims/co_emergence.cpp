// The paper (§9) follows the head that ends as Pythia's strongest previous-token head through the
// public checkpoints, and finds that its weights give no early sign. We find three onsets: the
// first checkpoint at which the head attends to the previous token, the first at which its rotary
// phase is in the model's top tenth, and the first at which the model learns from its context. The
// phase must not come before the attention, and all three must fall within one checkpoint. The
// early checkpoints double, so this cannot see an order within a factor of two; `dense-co-
// emergence` looks more closely.
#include <algorithm>
#include <cmath>

#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench::claims::co_emergence {
namespace {

constexpr const char* kRule =
    "§9. "
    "For the eventual previous-token head: the signature's onset (rope_imag_frac percentile ≥ 0.9) is not before the behaviour's (prev ≥ 0.5), nor more than one checkpoint after; "
    "and induction (icl_score ≤ −1) is within one checkpoint of both.";

// An onset that never comes is NaN, which fails its checks.
double position(std::optional<std::size_t> onset) {
  return onset ? static_cast<double>(*onset) : kMissing;
}

double step_of(const HeadHistory& series, std::optional<std::size_t> onset) {
  return onset ? series["step"][*onset] : kMissing;
}

struct Thresholds {
  double prev = 0.5;
  double percentile = 0.9;
  double icl_score = -1;
  const char* signature = column::kRopeImagFrac;
};

std::optional<std::size_t> signature_onset(const HeadHistory& series, Thresholds at = {}) {
  return first_where(series[column::percentile(at.signature)],
                     [=](double percentile) { return percentile >= at.percentile; });
}

std::optional<std::size_t> induction_onset(const HeadHistory& series, Thresholds at = {}) {
  if (!series.table.has(column::kIclScore)) return std::nullopt;
  return first_where(series[column::kIclScore],
                     [=](double score) { return score <= at.icl_score; });
}

double check_lag(const HeadHistory& series, Checks& checks, Thresholds at = {}) {
  const double lag =
      position(signature_onset(series, at)) - position(series.behaviour_onset(at.prev));
  checks.conclusion(series.model + " signature 0 or 1 checkpoints after the behaviour",
                    lag == 0 || lag == 1, lag);
  return lag;
}

void check_induction(const HeadHistory& series, Checks& checks, Thresholds at = {}) {
  const double induction = position(induction_onset(series, at));
  const double from_behaviour = std::abs(induction - position(series.behaviour_onset(at.prev)));
  const double from_signature = std::abs(induction - position(signature_onset(series, at)));
  checks.conclusion(series.model + " induction within one checkpoint of both",
                    !series.table.has(column::kIclScore)
                        ? kUndecided
                        : from_behaviour <= 1 && from_signature <= 1,
                    std::max(from_behaviour, from_signature));
}

// The paper's main measure in the place of the phase.
constexpr Thresholds kByDHead{.signature = column::kDHead};

Choice try_thresholds(std::string label, const std::vector<HeadHistory>& all, Thresholds at,
                      const Checks& blank) {
  const auto rule = [&](Checks& checks) {
    std::vector<double> lags;
    for (const HeadHistory& series : all) {
      lags.push_back(check_lag(series, checks, at));
      check_induction(series, checks, at);
    }
    checks.report("lag", stats::maximum(lags));
  };
  return try_rule(std::move(label), rule, "lag", blank);
}

// An onset is known only to lie after the checkpoint before it.
double step_before(const HeadHistory& series, std::optional<std::size_t> onset) {
  return onset && *onset > 0 ? series["step"][*onset - 1] : kMissing;
}

std::string when(const std::vector<double>& steps) {
  const double first = stats::minimum(steps);
  const double last = stats::maximum(steps);
  return std::isnan(first) ? "in some model never"
         : first == last   ? fmt::format("at step {}", first)
                           : fmt::format("at steps {}–{}", first, last);
}

std::string brief(const std::vector<HeadHistory>& all) {
  std::vector<double> signature;
  std::vector<double> behaviour;
  std::vector<double> before;
  for (const HeadHistory& series : all) {
    signature.push_back(step_of(series, signature_onset(series)));
    behaviour.push_back(step_of(series, series.behaviour_onset()));
    before.push_back(step_before(series, signature_onset(series)));
  }
  if (signature == behaviour && stats::minimum(before) == stats::maximum(before) &&
      stats::minimum(signature) == stats::maximum(signature))
    return fmt::format("by the rotary phase, both come between steps {} and {}", before[0],
                       signature[0]);
  return fmt::format("the fingerprint comes {}, and the looking back {}", when(signature),
                     when(behaviour));
}

void judge(const Evidence& evidence, Checks& checks) {
  const std::vector<HeadHistory>& all = evidence.series;
  const bool holds_by_d_head = try_thresholds("", all, kByDHead, checks).holds == kHolds;
  std::vector<double> behaviours;
  std::map<double, std::vector<double>> prev_at;
  std::vector<double> onsets;
  for (const HeadHistory& series : all) {
    behaviours.push_back(step_of(series, series.behaviour_onset()));
    check_lag(series, checks);
    check_induction(series, checks);
    onsets.push_back(step_of(series, signature_onset(series)));
    checks.report(series.model + " behaviour onset", step_of(series, series.behaviour_onset()));
    checks.report(series.model + " signature onset", onsets.back());
    checks.report(series.model + " signature onset by D_head",
                  step_of(series, signature_onset(series, kByDHead)));
    checks.figure(series.model + " induction onset", step_of(series, induction_onset(series)));
    checks.figure(series.model + " final rope_imag_frac", series[column::kRopeImagFrac].back());
    for (const double step : {512.0, 1000.0}) {
      const auto at = first_where(series["step"], [&](double value) { return value == step; });
      if (!at) continue;
      prev_at[step].push_back(series[column::kPrev][*at]);
      checks.report(fmt::format("{} prev at step {}", series.model, step),
                    series[column::kPrev][*at]);
      const Printed& range = checks.printed(fmt::format("percentile at step {}", step));
      checks.derived_figure(fmt::format("{} percentile at step {}", series.model, step), range,
                            series[column::percentile(column::kRopeImagFrac)][*at],
                            range.admits(series[column::percentile(column::kRopeImagFrac)][*at]));
    }
  }
  checks.figure("signature onset", stats::maximum(onsets));
  // The paper prints one `prev` for both models: their mean.
  for (const auto& [step, values] : prev_at) {
    checks.figure_if(values.size() == checkpoint_series().size(),
                     fmt::format("prev at step {}", step), stats::mean(values));
  }
  checks.in_brief(brief(all));
  checks.finding(
      fmt::format("the head's attention comes {} and its rotary phase {}; "
                  "by the paper's main measure of rotation, in place of the phase, the rule {}",
                  when(behaviours), when(onsets), holds_by_d_head ? "holds" : "fails"));
}

// Each printed range is read at the end least favourable to the claim.
void judge_printed(Checks& checks) {
  HeadHistory series{"", {}, "printed"};
  series.table.set("step", std::vector{512.0, 1000.0});
  series.table.set(column::kPrev, std::vector{checks.printed("prev at step 512").value,
                                              checks.printed("prev at step 1000").value});
  series.table.set(column::percentile(column::kRopeImagFrac),
                   std::vector{checks.printed("percentile at step 512").high,
                               checks.printed("percentile at step 1000").low});
  check_lag(series, checks);
  checks.figure("signature onset", step_of(series, signature_onset(series)));
  checks.note("the paper prints no score for induction, so that onset is not tested");
}

Sensitivities vary(const Evidence& evidence, const Checks& blank) {
  const std::vector<HeadHistory>& all = evidence.series;
  const auto over = [&](const char* name, double Thresholds::*threshold,
                        const std::vector<double>& levels) {
    Sensitivity result{fmt::format("the onset of {}", name), "the rule",
                       "largest lag in checkpoints"};
    for (const double level : levels) {
      Thresholds at;
      at.*threshold = level;
      result.choices.push_back(
          try_thresholds(fmt::format("{} at {}", name, level), all, at, blank));
    }
    return result;
  };
  return {{"the measure",
           "the rule",
           "largest lag in checkpoints",
           {try_thresholds(column::kRopeImagFrac, all, {}, blank),
            try_thresholds(column::kDHead, all, kByDHead, blank)}},
          over(column::kPrev, &Thresholds::prev, {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}),
          over("the percentile", &Thresholds::percentile, {0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99}),
          over(column::kIclScore, &Thresholds::icl_score, {-0.5, -1, -2, -4, -8})};
}

Charts charts(const Evidence& evidence, const Paper& paper) {
  Charts all;
  for (const HeadHistory& series : evidence.series) {
    all.push_back(checkpoint_curves(series));
    all.back().traces.push_back({"the paper's onset",
                                 Mark::Rule,
                                 kInk,
                                 {paper.at("co-emergence", "signature onset").value}});
  }
  return all;
}

}  // namespace

Claim claim() {
  return {
      .id = "co-emergence",
      .statement =
          "In Pythia's training, a head's rotary phase stands out as it learns to look back, not before it.",
      .rule = kRule,
      .headline = "signature onset",
      .needs = {Checkpoints{checkpoint_series()}},
      .judge = judge,
      .judge_printed = judge_printed,
      .charts = charts,
      .vary = vary,
      .headline_claim = true,
      .title = "In training, the fingerprint appears as the head learns to look back, not before"};
}

}  // namespace qkspec::bench::claims::co_emergence
