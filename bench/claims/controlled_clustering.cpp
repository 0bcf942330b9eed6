#include "bench/harness/claim.hpp"
#include "bench/harness/seeds.hpp"
#include "qk/scan/summary.hpp"
#include "stats/describe.hpp"
#include "stats/permutation.hpp"

namespace qkspec::bench::claims {
namespace {

constexpr const char* kRule =
    "500 steps after formation, the best prev head must have a higher D_head in rope free than "
    "in ape free, and than in alibi free: two one-sided exact permutation tests over runs, both "
    "with p < 0.05. A run with no head of prev ≥ 0.25 is named, and left out.";

using stats::Alternative;
using Measures = std::map<std::string, std::vector<double>>;  // each has a value a run

Measures best_heads(const Inputs& inputs, const std::string& arm, Checks& checks) {
  Measures measures;
  for (const Run& run : inputs.arms.at(arm)) {
    const auto row = settled_row(inputs, run);
    const std::size_t head = row ? scan::ranked_by(run.heads_at("prev", *row))[0] : 0;
    if (!row || !(run.heads_at("prev", *row)[head] >= 0.25)) {
      checks.note(fmt::format(
          "{} seed {} {}, and is left out", arm, run.seed,
          row ? "has no previous-token head" : "does not reach 500 steps after formation"));
      continue;
    }
    measures["D_head"].push_back(run.heads_at("D_head", *row)[head]);
    measures["D_head percentile"].push_back(scan::percentiles(run.heads_at("D_head", *row))[head]);
    measures["dir_frac"].push_back(run.heads_at("dir_frac", *row)[head]);
  }
  return measures;
}

void judge(const Inputs& inputs, Checks& checks) {
  const Measures rope = best_heads(inputs, "rope free", checks);
  for (const auto& [measure, values] : rope)
    checks.report("rope free " + measure, stats::mean(values));
  for (const std::string arm : {"ape free", "alibi free"}) {
    const std::string rule = "a higher D_head than " + arm + " with p < 0.05";
    const Measures other = best_heads(inputs, arm, checks);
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

}  // namespace

Claim controlled_clustering() {
  return {.id = "controlled-clustering",
          .statement = "Does the fingerprint appear in models that differ only in their positions?",
          .rule = kRule,
          .headline = "ape free D_head p",
          .needs = {.arms = {"ape free", "rope free", "alibi free"}, .interval = kFineInterval},
          .remedy = kNeedsControls,
          .judge = judge,
          .question = true};
}

}  // namespace qkspec::bench::claims
