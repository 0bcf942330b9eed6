// The paper (§3, §9) compares each head with a matched null: random matrices that have the head's
// own singular values. If that null is right, untrained heads must sit on it, and if training
// shapes the spectrum, trained heads must leave it. We test the first by the median D_head of
// untrained heads, and the second by counting GPT-2's heads that lie over two deviations from
// their null.
#include <cmath>

#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench::claims::ginibre_null {
namespace {

constexpr const char* kRule =
    "§3, §9. "
    "The median D_head of untrained heads must be within 0.03 of the matched null, and over 90% of GPT-2's heads must have |z| > 2 on dir_frac or on D_head. "
    "The author's untrained heads are Pythia's step 0, against GPT-2's null; "
    "ours are seeded Gaussian weights, against their own.";

constexpr std::size_t kNullDraws = 300;
constexpr double kCountTolerance = 3;  // heads, since our draws of the null are not the author's

void judge(const Evidence& evidence, Checks& checks) {
  const ScannedModel& gpt2 = evidence.models[0];
  const double null_d_head = stats::mean(gpt2[column::null_mean(column::kDHead)]);
  for (const Untrained& heads : evidence.untrained) {
    const double distance = std::abs(heads.median_d_head - heads.null_d_head.value_or(null_d_head));
    checks.conclusion(heads.label + " within 0.03 of the null", distance <= 0.03, distance);
    const std::string name = heads.label + " median D_head";
    checks.figure_if(checks.paper().find("ginibre-null", name) != nullptr, name,
                     heads.median_d_head);
  }

  double by_dir_frac = 0;
  double by_either = 0;
  for (std::size_t row = 0; row < gpt2.heads.rows(); ++row) {
    const bool leaves = std::abs(gpt2[column::z_score(column::kDirFrac)][row]) > 2;
    by_dir_frac += leaves ? 1 : 0;
    by_either += leaves || std::abs(gpt2[column::z_score(column::kDHead)][row]) > 2 ? 1 : 0;
  }
  const double share = by_either / static_cast<double>(gpt2.heads.rows());
  checks.conclusion("over 90% of GPT-2's heads off the null", share > 0.9, share);
  const auto tolerance = checks.on_own_evidence() ? std::optional(kCountTolerance) : std::nullopt;
  checks.figure("heads off the null", by_either, tolerance);
  checks.figure("heads off the null by dir_frac", by_dir_frac, tolerance);
  checks.figure("null dir_frac", stats::mean(gpt2[column::null_mean(column::kDirFrac)]));
  checks.figure("null D_head", null_d_head);
  checks.finding(
      fmt::format("{} of GPT-2's {} heads differ from a random one with the same singular values",
                  by_either, gpt2.heads.rows()));
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  const ScannedModel& gpt2 = evidence.models[0];
  Charts all{by_head({gpt2}, column::kDirFrac, column::kDHead,
                     "Random weights would put every head at the cross. "
                     "See how far training has moved the heads from it.")};
  all[0].traces.push_back({"the null's mean",
                           Mark::Points,
                           kInk,
                           {stats::mean(gpt2[column::null_mean(column::kDirFrac)])},
                           {stats::mean(gpt2[column::null_mean(column::kDHead)])}});
  if (gpt2.eigenvalues.rows() > 0 && gpt2.heads.has(column::kPrev))
    all.push_back(eigenvalue_cloud(gpt2, gpt2.ranked_by(column::kPrev)[0]));
  return all;
}

}  // namespace

Claim claim() {
  return {.id = "ginibre-null",
          .statement = "Untrained heads look like random matrices, and trained heads do not.",
          .rule = kRule,
          .headline = "heads off the null",
          .needs = {Scans{.models = {"gpt2"},
                          .columns = {column::null_mean(column::kDirFrac),
                                      column::null_mean(column::kDHead),
                                      column::z_score(column::kDirFrac),
                                      column::z_score(column::kDHead)},
                          .null_draws = kNullDraws},
                    UntrainedHeads{"gpt2", kNullDraws}},
          .judge = judge,
          .charts = charts};
}

}  // namespace qkspec::bench::claims::ginibre_null
