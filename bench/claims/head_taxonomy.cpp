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

constexpr std::array kMeasures{"dir_frac", "content_pos_frac", "imag_mass"};

struct Behaviour {
  const char* column;
  enum { Correlated, Uncorrelated } paper_says;
};
constexpr std::array<Behaviour, 4> kBehaviours{{{"prev", Behaviour::Correlated},
                                                {"dup", Behaviour::Correlated},
                                                {"ind", Behaviour::Correlated},
                                                {"copying", Behaviour::Uncorrelated}}};

void judge(Evidence& evidence, Checks& checks) {
  const ScannedModel gpt2 = ask(evidence);
  if (evidence.lacking()) return;
  std::vector<double> rho;
  std::vector<double> p;
  for (const char* measure : kMeasures) {
    for (const Behaviour& behaviour : kBehaviours) {
      const stats::TestResult test = stats::spearman(gpt2[measure], gpt2[behaviour.column]);
      rho.push_back(test.statistic);
      p.push_back(test.p);
    }
  }
  const std::vector<double> q = stats::adjust(p).q;
  for (std::size_t i = 0; i < q.size(); ++i) {
    const Behaviour& behaviour = kBehaviours[i % kBehaviours.size()];
    const std::string name =
        fmt::format("{} with {}", kMeasures[i / kBehaviours.size()], behaviour.column);
    if (behaviour.paper_says == Behaviour::Uncorrelated) {
      checks.conclusion("no correlation of " + name + ", q > 0.05", q[i] > kLevel, q[i]);
      checks.report(name, rho[i]);
      continue;
    }
    checks.conclusion("the printed sign of " + name + ", q < 0.001",
                      significantly_positive(rho[i] * checks.printed(name).value, q[i], 0.001),
                      q[i]);
    checks.figure(name, rho[i]);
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
          .needs = {Scans{{"gpt2"}}},
          .judge = judge,
          .charts = charts};
}

}  // namespace qkspec::bench::claims::head_taxonomy
