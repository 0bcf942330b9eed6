// We train small language models on one real text, which differ only in their positions, and ask
// whether RoPE alone gives them the fingerprint. At the last step we rank each run's best
// previous-token head by D_head among its sixteen heads, and compare the two arms by Welch's
// interval. A No says that no gap is shown and that none is as large as the paper's. It does not
// say that there is none.
#include <algorithm>
#include <cmath>

#include "bench/claims/shared/training_rules.hpp"
#include "bench/report/charts.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench::claims::text_clustering {
namespace {

constexpr const char* kRule =
    "The gap is the mean D_head percentile of the best prev head at step 6,000, rope free less ape free, with Welch's 95% interval. "
    "The answer is yes if that interval lies above 0. "
    "Otherwise it is no if the interval lies under 0.33, which is the least gap among the paper's models by their top head: no gap is shown, and none of the paper's size. "
    "A run with no head of prev ≥ 0.25 is named, and left out. All ten runs, of seeds 10–14, are needed. "
    "The rule was written after a pilot, and before these runs. "
    "Its bound was changed after the result was known: by a mistake it was 0.5, the paper's gap over five heads, and that check is still reported.";
constexpr const char* kGap = "a higher D_head percentile under RoPE at 95%";
constexpr double kPapersGap = 0.33;
constexpr double kFormerBound = 0.5;

using std::size_t;
using Runs = std::vector<Run>;
using Measure = double (*)(const Run&);

const Arms kArms{kTextRopeFree, kTextApeFree};

// The percentile, at each evaluation, of the head that ends with the highest `prev`.
std::vector<double> eventual_percentiles(const Run& run, const char* measure) {
  return eventual_prev_head(head_histories(*run.table))[column::percentile(measure)];
}

double percentile(const Run& run) { return eventual_percentiles(run, column::kDHead).back(); }
double d_head(const Run& run) { return run.of_best_prev_head(column::kDHead); }

// A model's score in `clustering`, at k = 3.
double score_of_three(const Run& run) {
  Table heads;
  for (const char* measure : {column::kPrev, column::kDHead})
    heads.set(measure, run.heads_at(measure, run.table->rows() - 1));
  return schema::model_score(heads, 3);
}

// 1 for the head with the most phase.
double rank_by_phase(const Run& run) {
  const auto heads = static_cast<double>(run.recipe.shape.all_heads());
  return 1 + heads * (1 - eventual_percentiles(run, column::kRopeImagFrac).back());
}

bool has_prev_head(const Run& run) {
  return run.of_best_prev_head(column::kPrev) >= schema::kLeastAttention;
}

Runs with_prev_head(Runs runs) {
  std::erase_if(runs, std::not_fn(has_prev_head));
  return runs;
}

stats::Summary over(const Runs& runs, Measure measure) {
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(), measure);
  return stats::summarise(values);
}

stats::Interval report_gap(Checks& checks, const std::string& name, const Runs& rope,
                           const Runs& ape, Measure measure) {
  stats::Interval gap = stats::difference_interval(over(rope, measure), over(ape, measure));
  checks.report("rope free " + name, over(rope, measure).mean);
  checks.report("ape free " + name, over(ape, measure).mean);
  checks.report("gap in " + name, gap);
  return gap;
}

// At each evaluation.
std::vector<double> mean_percentiles(const Runs& runs) {
  std::vector<double> means(runs[0].table->rows());
  for (const Run& run : runs)
    std::ranges::transform(means, eventual_percentiles(run, column::kDHead), means.begin(),
                           std::plus());
  for (double& mean : means) mean /= static_cast<double>(runs.size());
  return means;
}

void report_through_training(Checks& checks, const std::string& arm, const Runs& runs) {
  const std::vector<double> means = mean_percentiles(runs);
  for (const size_t step : {0, 500, 1000, 2000, 3000, 4000, 5000})
    checks.report(fmt::format("{} D_head percentile at step {}", arm, step),
                  means[step / kTextInterval]);
}

Decision shows_gap(const stats::Interval& gap) {
  if (gap.low > 0) return kHolds;
  return gap.high < kPapersGap ? kFails : kUndecided;
}

const char* in_words(Decision decision, const stats::Interval& gap) {
  if (decision == kUndecided) return "";
  if (decision == kFails) return ": no gap is shown, and none of the paper's size";
  return gap.estimate < kPapersGap ? ": a gap, but smaller than the paper's"
                                   : ": a gap of the paper's size";
}

// The rule as it would be, had the runs ended at this step.
void apply_at(const Evidence& evidence, Checks& checks, size_t step) {
  const size_t row = step / kTextInterval;
  const auto percentiles = [&](const Recipe& arm) {
    std::vector<double> values;
    for (const Run& run : evidence.runs(arm)) {
      const std::vector<double> prev = run.heads_at(column::kPrev, row);
      const size_t best = schema::ranked_by(prev)[0];
      if (prev[best] >= schema::kLeastAttention)
        values.push_back(schema::percentiles(run.heads_at(column::kDHead, row))[best]);
    }
    return stats::summarise(values);
  };
  const stats::Summary rope = percentiles(kTextRopeFree);
  const stats::Summary ape = percentiles(kTextApeFree);
  if (rope.count == 0 || ape.count == 0) {
    checks.conclusion(std::string(kGap) + ", with no runs to compare", kUndecided, 0);
  } else {
    const stats::Interval gap = stats::difference_interval(rope, ape);
    checks.conclusion(kGap, shows_gap(gap), gap);
  }
}

void judge(const Evidence& evidence, Checks& checks) {
  for (const Run& run : evidence.all_runs) {
    if (!has_prev_head(run))
      checks.left_out(run_name(run.recipe) + ", which has no previous-token head");
  }
  const Runs rope = with_prev_head(evidence.runs(kTextRopeFree));
  const Runs ape = with_prev_head(evidence.runs(kTextApeFree));
  apply_at(evidence, checks, kTextFreeSteps);
  if (rope.empty() || ape.empty())
    return checks.finding(kOnOneText + "too few runs have a previous-token head to compare");

  const stats::Interval gap = report_gap(checks, "D_head percentile", rope, ape, percentile);
  const Decision decision = checks.decision();
  checks.report("former rule: 1 if the interval lies under 0.5", gap.high < kFormerBound ? 1 : 0);
  checks.note("the rule's bound was changed from 0.5 to 0.33 after its result was known");
  if (decision == kFails)
    checks.note(
        "no gap is shown, and none of the paper's size, which does not mean that there is none");

  report_gap(checks, "D_head percentile at k = 3", rope, ape, score_of_three);
  report_gap(checks, column::kDHead, rope, ape, d_head);
  report_through_training(checks, "rope free", rope);
  report_through_training(checks, "ape free", ape);
  checks.report("rope free rank by phase", over(rope, rank_by_phase).mean);
  checks.finding(
      kOnOneText +
      fmt::format(
          "the previous-token head ranks at {:.2f} with RoPE and {:.2f} without, from least (0) to most (1) rotational{}{}",
          over(rope, percentile).mean, over(ape, percentile).mean,
          std::isnan(gap.low)
              ? ""
              : fmt::format(" (95% interval of the gap {:.2f} to {:.2f})", gap.low, gap.high),
          in_words(decision, gap)));
  if (decision == kFails)
    checks.highlight(
        "Our small models, trained on real text, end with no clear effect of RoPE, and none of the paper's size");
}

Sensitivities vary(const Evidence& evidence, const Checks& blank) {
  Sensitivity ends{"the evaluation", "the rule", "gap"};
  for (size_t step = kTextFreeSteps - 1000; step <= kTextFreeSteps; step += kTextInterval)
    ends.choices.push_back(try_rule(
        fmt::format("step {}", step), [&](Checks& checks) { apply_at(evidence, checks, step); },
        kGap, blank));
  const auto usual = [](const Evidence& on, Checks& checks) {
    apply_at(on, checks, kTextFreeSteps);
  };
  return {ends, omit_each_seed(usual, kGap, evidence, blank)};
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  const Axis rank{.label = "its rank by rotation, from least (0) to most (1)", .covers = {0, 1}};
  Chart last{"The best previous-token head at step 6,000, a point a run", axis_of(column::kDHead),
             rank};
  Chart curves{
      "The previous-token head of small models, as a mean over the runs", {"training step"}, rank};
  curves.file = "text-clustering";
  for (const Recipe& arm : kArms) {
    const Runs runs = with_prev_head(evidence.runs(arm));
    if (runs.empty()) continue;
    const std::string name = plain_name(arm.positions);
    const Style style = style_of(arm.positions);
    for (const Run& run : runs)
      last.traces.push_back({name, Mark::Points, style, {d_head(run)}, {percentile(run)}});
    curves.traces.push_back({name, Mark::Line, style, runs[0]["step"], mean_percentiles(runs)});
  }
  last.caption =
      "Higher is more rotational than the model's other heads. The paper expects the RoPE points to lie well above the others.";
  curves.caption =
      "See whether a gap between RoPE and learned positions opens, and whether it lasts to the end.";
  return last.traces.empty() ? Charts() : Charts{last, curves};
}

}  // namespace

Claim claim() {
  return {.id = "text-clustering",
          .statement = "Does RoPE alone put the fingerprint into a small language model?",
          .rule = kRule,
          .headline = kGap,
          .needs = {TextRuns{.arms = kArms, .heads = true}},
          .judge = judge,
          .charts = charts,
          .vary = vary,
          .question = true,
          .bears_on = "clustering"};
}

}  // namespace qkspec::bench::claims::text_clustering
