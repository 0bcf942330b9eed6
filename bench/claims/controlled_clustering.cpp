#include <fmt/ranges.h>

#include "bench/claims/shared/training_rules.hpp"
#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"
#include "qk/scan/summary.hpp"
#include "stats/describe.hpp"
#include "stats/permutation.hpp"

namespace qkspec::bench::claims::controlled_clustering {
namespace {

constexpr const char* kRule =
    "500 steps after formation, the best prev head must have a higher D_head in rope free than "
    "in ape free, and than in alibi free: two one-sided exact permutation tests over runs, both "
    "with p < 0.05. A run with no head of prev ≥ 0.25 is named, and left out.";

using stats::Alternative;
using Measures = std::map<std::string, std::vector<double>>;  // each has a value a run

constexpr double kLeastPrev = 0.25;

struct BestHead {
  double prev;
  std::map<std::string, double> measures;
};

// None if the run ends within 500 steps of formation.
std::optional<BestHead> best_head(const Run& run) {
  const auto row = run.settled_row();
  if (!row) return {};
  const std::size_t head = scan::ranked_by(run.heads_at("prev", *row))[0];
  return BestHead{run.heads_at("prev", *row)[head],
                  {{"D_head", run.heads_at("D_head", *row)[head]},
                   {"D_head percentile", scan::percentiles(run.heads_at("D_head", *row))[head]},
                   {"dir_frac", run.heads_at("dir_frac", *row)[head]}}};
}

Measures best_heads(Evidence& evidence, const Recipe& arm, Checks& checks) {
  Measures measures;
  std::map<std::string, std::vector<std::string>> left_out;  // seeds, by reason
  for (const Run& run : evidence.runs(arm)) {
    const auto head = best_head(run);
    if (head && head->prev >= kLeastPrev) {
      for (const auto& [measure, value] : head->measures) measures[measure].push_back(value);
    } else {
      left_out[head ? "with no previous-token head" : "short of 500 steps after formation"]
          .push_back(fmt::format("{}", run.recipe.seed));
    }
  }
  for (const auto& [reason, seeds] : left_out)
    checks.note(fmt::format("left out, {}: {} seed{} {}", reason, arm_name(arm),
                            seeds.size() > 1 ? "s" : "", fmt::join(seeds, ", ")));
  return measures;
}

void judge(Evidence& evidence, Checks& checks) {
  const Measures rope = best_heads(evidence, kRopeFree, checks);
  for (const auto& [measure, values] : rope)
    checks.report("rope free " + measure, stats::mean(values));
  for (const Recipe& recipe : {kApeFree, kAlibiFree}) {
    const std::string arm = arm_name(recipe);
    const std::string rule = "a higher D_head than " + arm + " with p < 0.05";
    const Measures other = best_heads(evidence, recipe, checks);
    if (rope.empty() || other.empty()) {
      checks.conclusion(rule + ", with no run to compare", {}, 0);
      continue;
    }
    for (const auto& [measure, values] : other) {
      const double p = stats::permutation_test(rope.at(measure), values, Alternative::Greater).p;
      const double opposite =
          stats::permutation_test(rope.at(measure), values, Alternative::Less).p;
      if (measure == "D_head") checks.conclusion(rule, significant(p, opposite), p);
      checks.report(fmt::format("{} {}", arm, measure), stats::mean(values));
      checks.report(fmt::format("{} {} p", arm, measure), p);
    }
  }
}

Charts charts(Evidence& evidence) {
  Chart chart{"The best previous-token head, a point a seed",
              {describe_column("prev")},
              {describe_column("D_head")}};
  for (const Recipe& arm : {kAlibiFree, kApeFree, kRopeFree}) {
    const auto scheme = static_cast<Style>(arm.positions);
    Trace& trace = chart.traces.emplace_back(Trace{arm_name(arm), Mark::Points, scheme});
    for (const Run& run : evidence.runs(arm)) {
      if (const auto head = best_head(run)) trace.add(head->prev, head->measures.at("D_head"));
    }
  }
  chart.traces.push_back({"the least prev that counts", Mark::Rule, kGrey, {kLeastPrev}});
  return {chart};
}

}  // namespace

Claim claim() {
  return {.id = "controlled-clustering",
          .statement = "Does the fingerprint appear in models that differ only in their positions?",
          .rule = kRule,
          .headline = "ape free D_head p",
          .judge = judge,
          .charts = charts,
          .question = true};
}

}  // namespace qkspec::bench::claims::controlled_clustering
