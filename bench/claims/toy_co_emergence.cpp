#include "bench/claims/shared/training_rules.hpp"
#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"
#include "qk/scan/summary.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench::claims::toy_co_emergence {
namespace {

constexpr const char* kRule =
    "In every rope free run of seeds 0–4, the eventual best prev head must make half of its rise in rope_imag_frac no earlier than half of its rise in prev, and the median lag must be at most 200 steps. "
    "Rises run from step 0 to 500 steps after formation.";

using std::size_t;

constexpr RunUse kEveryHead{.interval = kFineInterval, .heads = true};

void judge(Evidence& evidence, Checks& checks) {
  std::vector<double> lags;
  std::vector<double> rises;
  const RunSet runs{evidence.runs(kRopeFree, kFirstSeeds, kEveryHead), kPaperSeeds};
  check_all_trained(checks, runs);
  for (const Run& run : runs.all) {
    const std::string seed = fmt::format("seed {} ", run.recipe.seed);
    const auto last = run.settled_row();
    if (!last) {
      checks.conclusion(seed + "reaching 500 steps after formation", kUndecided,
                        run["step"].back());
      continue;
    }
    const size_t head = scan::ranked_by(run.heads_at("prev", *last))[0];
    const double behaviour = half_risen(run, "prev", head, *last);
    const double lag =
        lags.emplace_back(half_risen(run, "rope_imag_frac", head, *last) - behaviour);
    checks.conclusion(seed + "phase no earlier than prev", lag >= 0, lag);
    const std::vector<double>& phase = run.of_head("rope_imag_frac", head);
    checks.report(seed + "rise in rope_imag_frac", rises.emplace_back(phase[*last] - phase[0]));
    checks.report(seed + "D_head lag", half_changed(run, "D_head", head, *last) - behaviour);
  }
  if (lags.empty()) return;
  checks.conclusion("a median lag of at most 200 steps", stats::median(lags) <= 200,
                    stats::median(lags));
  checks.report("median lag", stats::median(lags));
  checks.finding(fmt::format(
      "on the paper's task the phase follows the head's attention by {} steps, and its share rises by at most {:.2g}",
      stats::median(lags), stats::quantile(rises, 1)));
}

Charts charts(Evidence& evidence, const Paper& /*paper*/) {
  Chart chart{
      "The best previous-token head, a line a seed", {"training step"}, {"share of its rise"}};
  for (const Run& run : evidence.runs(kRopeFree, kFirstSeeds, kEveryHead)) {
    const size_t last = run.settled_row().value_or(run.table->rows() - 1);
    const size_t head = scan::ranked_by(run.heads_at("prev", last))[0];
    for (const char* measure : {"prev", "rope_imag_frac"}) {
      const std::vector<double>& values = run.of_head(measure, head);
      Trace& trace = chart.traces.emplace_back(
          Trace{plain_column(measure), Mark::Line, nth_style(chart.traces.size() % 2)});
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
          .needs = {Runs{{kRopeFree}, kFirstSeeds, kUntilSettled}},
          .judge = judge,
          .charts = charts,
          .question = true,
          .bears_on = "co-emergence"};
}

}  // namespace qkspec::bench::claims::toy_co_emergence
