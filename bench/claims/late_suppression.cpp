// Training lowers the rotation of most heads, and the paper (§9) says that this comes after the
// induction circuit has formed. We follow the median D_head over Pythia's checkpoints, and ask
// what share of its whole fall has happened when the previous-token head appears. The checkpoints
// are far apart, so we report the share one checkpoint later too.
#include <fmt/ranges.h>

#include <cmath>

#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"

namespace qkspec::bench::claims::late_suppression {
namespace {

constexpr const char* kRule =
    "§9. "
    "Of the fall in the median D_head from the first checkpoint to the last, under half must have happened by the onset of the previous-token behaviour.";

// NaN if there is no such checkpoint, or no fall.
double share_fallen(const std::vector<double>& medians, std::optional<std::size_t> at) {
  const double fall = medians.front() - medians.back();
  return at && *at < medians.size() && fall > 0 ? (medians.front() - medians[*at]) / fall
                                                : kMissing;
}

void judge(const Evidence& evidence, Checks& checks) {
  Labels found;
  for (const HeadHistory& series : evidence.series) {
    const std::vector<double>& medians = series[column::median(column::kDHead)];
    const auto onset = series.behaviour_onset();
    const double share = share_fallen(medians, onset);
    checks.conclusion(series.model + " under half of the fall by the onset", share < 0.5, share);
    checks.figure(series.model + " first median", medians.front());
    checks.figure(series.model + " last median", medians.back());
    checks.report(series.model + " share by the onset", share);
    checks.report(series.model + " share one checkpoint later",
                  onset ? share_fallen(medians, *onset + 1) : kMissing);
    found.push_back(std::isnan(share)
                        ? "undefined in " + series.model + ", which has no onset or no fall"
                        : fmt::format("{:.0f}% in {}", 100 * share, series.model));
  }
  checks.finding(
      fmt::format("the share of the fall that is over by then is {}", fmt::join(found, ", ")));
}

Charts charts(const Evidence& evidence, const Paper& paper) {
  Chart chart = median_curves(evidence.series);
  Trace printed{"the paper's last medians", Mark::Points, kInk};
  for (const HeadHistory& series : evidence.series)
    printed.add(series["step"].back(),
                paper.at("late-suppression", series.model + " last median").value);
  chart.traces.push_back(printed);
  return {chart};
}

}  // namespace

Claim claim() {
  return {.id = "late-suppression",
          .statement = "Most heads lose their rotation only after the circuit has formed.",
          .rule = kRule,
          .headline = "pythia-410m last median",
          .needs = {Checkpoints{checkpoint_series()}},
          .judge = judge,
          .charts = charts};
}

}  // namespace qkspec::bench::claims::late_suppression
