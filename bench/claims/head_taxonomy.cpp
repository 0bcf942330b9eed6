// The paper (§4) finds that three measures of GPT-2's query-key weights go with where a head
// attends, and not with what its output copies. We take Spearman's correlation of each measure
// with each of four behaviours over the 144 heads, and correct the twelve tests together.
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

constexpr std::array kMeasures{column::kDirFrac, column::kContentPosFrac, column::kImagMass};

struct Behaviour {
  const char* column;
  enum { Correlated, Uncorrelated } paper_says;
};
constexpr std::array<Behaviour, 4> kBehaviours{{{column::kPrev, Behaviour::Correlated},
                                                {column::kDup, Behaviour::Correlated},
                                                {column::kInd, Behaviour::Correlated},
                                                {column::kCopying, Behaviour::Uncorrelated}}};

void judge(const Evidence& evidence, Checks& checks) {
  const ScannedModel& gpt2 = evidence.models[0];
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

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  return {
      by_head(
          {evidence.models[0]}, column::kDirFrac, column::kPrev,
          "See whether the heads that attend to the previous token, at the top, have the less symmetric weights, to the right."),
      by_head(
          {evidence.models[0]}, column::kDirFrac, column::kInd,
          "See whether the induction heads, at the top, have the more symmetric weights, to the left.")};
}

}  // namespace

Claim claim() {
  return {.id = "head-taxonomy",
          .statement =
              "In GPT-2 the weight measures sort heads by where they attend, but not by copying.",
          .rule = kRule,
          .headline = "dir_frac with prev",
          .needs = {Scans{{"gpt2"},
                          {column::kDirFrac, column::kContentPosFrac, column::kImagMass,
                           column::kPrev, column::kDup, column::kInd, column::kCopying}}},
          .judge = judge,
          .charts = charts};
}

}  // namespace qkspec::bench::claims::head_taxonomy
