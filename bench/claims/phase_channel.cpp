// A symmetric query-key matrix cannot prefer the token before to the token after, but under RoPE a
// head has a second channel, its phase, which that matrix does not hold. The paper (§10) finds
// that a RoPE model which is kept symmetric uses it. So at the end of every such run, the best
// previous-token head must be symmetric, must have kept its phase, and must score highest at the
// offset −1.
#include <algorithm>
#include <cmath>

#include "bench/claims/shared/training_rules.hpp"
#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"

namespace qkspec::bench::claims::phase_channel {
namespace {

constexpr const char* kRule =
    "§10. "
    "At the end of every rope sym run, the best prev head must have dir_frac < 0.1 and rope_imag_frac > 0.4, and its kernel must peak at −1.";

double asymmetry(const Run& run) { return run.of_best_prev_head(column::kDirFrac); }
double phase(const Run& run) { return run.of_best_prev_head(column::kRopeImagFrac); }

void judge(const Evidence& evidence, Checks& checks) {
  const std::vector<Run> runs = ended_runs(checks, evidence.runs(kRopeSym));
  every_run(checks, "dir_frac < 0.1 in every run", runs, asymmetry,
            [](double value) { return 0.1 - value; });
  every_run(checks, "rope_imag_frac > 0.4 in every run", runs, phase,
            [](double value) { return value - 0.4; });
  every_run(checks, "a kernel peak at -1 in every run", runs, &Run::best_prev_kernel_peak,
            [](double offset) { return 0.5 - std::abs(offset + 1); });
  final_figure(checks, "dir_frac", runs, asymmetry);
  final_figure(checks, "rope_imag_frac", runs, phase);
  const auto back = std::ranges::count(runs, -1, &Run::best_prev_kernel_peak);
  checks.finding(fmt::format("the best head's score peaks on the previous token in {} of {} runs",
                             back, runs.size()));
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  Chart chart{"The best previous-token head's kernel, a line a seed",
              {"key's offset from the query (tokens)"},
              {"mean score"}};
  for (const Run& run : evidence.runs(kRopeSym)) {
    Trace& trace = chart.traces.emplace_back(
        Trace{.name = plain_name(kRopeSym), .style = style_of(kRopeSym), .pattern = 0});
    for (int back = 8; back >= 0; --back)
      trace.add(-back, run.of_best_prev_head(column::kernel_back(back)));
  }
  chart.x.whole = true;
  chart.caption =
      "A peak at −1 means that the head prefers the previous token, although its M is symmetric.";
  return {chart};
}

}  // namespace

Claim claim() {
  return {
      .id = "phase-channel",
      .statement =
          "With its weights forced symmetric, a RoPE head still points backwards, through its phase.",
      .rule = kRule,
      .headline = "rope_imag_frac",
      .needs = {Runs{{kRopeSym}, kAllSeeds, kUntilSettled}, replays({kRopeSym}, kUntilSettled)},
      .judge = judge,
      .charts = charts};
}

}  // namespace qkspec::bench::claims::phase_channel
