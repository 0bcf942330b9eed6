// Our runs on the paper's task are evaluated every 20 steps, which is far closer than Pythia's
// checkpoints. In each free RoPE run we take the head that ends as the best previous-token head,
// and find the steps at which its attention and its phase have each made half of their rise. The
// phase must not come first, nor lag far behind.
#include "bench/claims/shared/training_rules.hpp"
#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench::claims::toy_co_emergence {
namespace {

constexpr const char* kRule =
    "In every rope free run of seeds 0–4, the eventual best prev head must make half of its rise in rope_imag_frac no earlier than half of its rise in prev, and the median lag must be at most 200 steps. "
    "Rises run from step 0 to 500 steps after formation.";

using std::size_t;

// The head with the highest `prev` at that evaluation.
HeadHistory best_head(const Run& run, size_t row) {
  return head_histories(*run.table).at(schema::ranked_by(run.heads_at(column::kPrev, row))[0]);
}

double onset(const HeadHistory& head, const char* measure, size_t last, const Timing& timing) {
  if (timing.by_rank) return onset_by_rank(head, measure, last);
  // A head's rotation may fall as it learns, so half of its change stands in for half of its rise.
  return measure == std::string_view(column::kDHead) ? half_changed(head, measure, last)
                                                     : half_risen(head, measure, last);
}

void apply(const Evidence& evidence, Checks& checks, const Timing& timing) {
  std::vector<double> lags;
  std::vector<double> rises;
  for (const Run& run : evidence.all_runs) {
    const std::string seed = fmt::format("seed {} ", run.recipe.seed);
    const auto last = run.settled_row();
    if (!last) {
      checks.conclusion(seed + "reaching 500 steps after formation", kUndecided,
                        run["step"].back());
      continue;
    }
    const HeadHistory head = best_head(run, *last);
    const double behaviour = timing.against_induction
                                 ? schema::formation_step(*run.table).value_or(kMissing)
                                 : onset(head, column::kPrev, *last, timing);
    const double lag = lags.emplace_back(onset(head, timing.signature, *last, timing) - behaviour);
    checks.conclusion_of_run(seed + "phase no earlier than prev", lag >= 0, lag);
    const std::vector<double>& phase = head[column::kRopeImagFrac];
    checks.report(seed + "rise in rope_imag_frac", rises.emplace_back(phase[*last] - phase[0]));
    checks.report(seed + "D_head lag", half_changed(head, column::kDHead, *last) - behaviour);
  }
  if (lags.empty()) return;
  checks.conclusion("a median lag of at most 200 steps", stats::median(lags) <= 200,
                    stats::median(lags));
  checks.report("median lag", stats::median(lags));
  const double lag = stats::median(lags);
  checks.finding(
      std::isnan(lag)
          ? "on the paper's task the phase does not rise in every run"
          : fmt::format(
                "on the paper's task the phase {} the head's attention by {} steps, and its share rises by at most {:.2g}",
                lag < 0 ? "leads" : "follows", std::abs(lag), stats::maximum(rises)));
}

void judge(const Evidence& evidence, Checks& checks) { apply(evidence, checks, {}); }

Sensitivities vary(const Evidence& evidence, const Checks& blank) {
  Sensitivities all = vary_timing(apply, {}, "median lag", evidence, blank);
  all.push_back(omit_each_seed(judge, "median lag", evidence, blank));
  return all;
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  Chart chart{
      "The best previous-token head, a line a seed", {"training step"}, {"share of its rise"}};
  for (const Run& run : evidence.all_runs) {
    const size_t last = run.settled_row().value_or(run.table->rows() - 1);
    const HeadHistory head = best_head(run, last);
    for (const char* measure : {column::kPrev, column::kRopeImagFrac}) {
      const std::vector<double>& values = head[measure];
      Trace& trace = chart.traces.emplace_back(
          Trace{column::meaning(measure), Mark::Line, nth_style(chart.traces.size() % 2)});
      for (size_t row = 0; row <= last; ++row)
        trace.add(run["step"][row], (values[row] - values[0]) / (values[last] - values[0]));
    }
  }
  chart.caption =
      "Each measure is scaled to rise from 0 to 1. "
      "See whether the dashed phase rises before the solid behaviour, or after it.";
  return {chart};
}

}  // namespace

Claim claim() {
  return {.id = "toy-co-emergence",
          .statement =
              "Seen every 20 steps, does the phase still come with the behaviour, not before it?",
          .rule = kRule,
          .headline = "median lag",
          .needs = {Runs{
              {kRopeFree}, kFirstSeeds, kUntilSettled, {.interval = kFineInterval, .heads = true}}},
          .judge = judge,
          .charts = charts,
          .vary = vary,
          .question = true,
          .bears_on = "co-emergence"};
}

}  // namespace qkspec::bench::claims::toy_co_emergence
