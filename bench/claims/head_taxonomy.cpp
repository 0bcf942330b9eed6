#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"
#include "stats/adjust.hpp"
#include "stats/correlation.hpp"

namespace qkspec::bench::claims::head_taxonomy {
namespace {

constexpr const char* kRule =
    "§4. "
    "In GPT-2, Spearman's ρ between three weight measures and prev, dup and ind must have the printed signs with q < 0.001, and with copying must have q > 0.05. "
    "The twelve are one Benjamini–Hochberg family.";

ScannedModel ask(Evidence& evidence) {
  return evidence.model(
      "gpt2", {{"dir_frac", "content_pos_frac", "imag_mass", "prev", "dup", "ind", "copying"}});
}

void judge(Evidence& evidence, Checks& checks) {
  const ScannedModel gpt2 = ask(evidence);
  if (evidence.lacking()) return;
  std::vector<std::string> names;
  std::vector<double> rho;
  std::vector<double> p;
  for (const char* measure : {"dir_frac", "content_pos_frac", "imag_mass"}) {
    for (const char* behaviour : {"prev", "dup", "ind", "copying"}) {
      const stats::TestResult test = stats::spearman(gpt2[measure], gpt2[behaviour]);
      names.push_back(fmt::format("{} with {}", measure, behaviour));
      rho.push_back(test.statistic);
      p.push_back(test.p);
    }
  }
  const std::vector<double> q = stats::adjust(p).q;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].ends_with("copying")) {
      checks.conclusion("no correlation of " + names[i] + ", q > 0.05", q[i] > kLevel, q[i]);
      checks.report(names[i], rho[i]);
      continue;
    }
    checks.conclusion("the printed sign of " + names[i] + ", q < 0.001",
                      significantly_positive(rho[i] * checks.printed(names[i]).value, q[i], 0.001),
                      q[i]);
    checks.figure(names[i], rho[i]);
  }
  checks.finding(fmt::format(
      "asymmetry correlates with previous-token attention at {:+.2f}, with induction at {:+.2f} and with copying at {:+.2f}",
      rho[0], rho[2], rho[3]));
}

Charts charts(Evidence& evidence, const Paper& /*paper*/) {
  return {
      by_head(
          {ask(evidence)}, "dir_frac", "prev",
          "See whether the heads that attend to the previous token, at the top, have the less symmetric weights, to the right."),
      by_head(
          {ask(evidence)}, "dir_frac", "ind",
          "See whether the induction heads, at the top, have the more symmetric weights, to the left.")};
}

}  // namespace

Claim claim() {
  return {.id = "head-taxonomy",
          .statement =
              "In GPT-2 the weight measures sort heads by where they attend, but not by copying.",
          .rule = kRule,
          .headline = "dir_frac with prev",
          .judge = judge,
          .charts = charts};
}

}  // namespace qkspec::bench::claims::head_taxonomy
