// How often the two headline rules of training err, on simulated replications with 15 seeds.
#include <cmath>

#include "bench/claims/all.hpp"
#include "bench/claims/shared/training_rules.hpp"
#include "stats/random.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

using bench::Recipe;
using Truth = std::function<void(const Recipe&, stats::Summary&, stats::Random&)>;

// Formation steps are normal, with the paper's means and deviations unless `truth` changes them,
// and are seen at the next evaluation.
bench::Evidence simulated(const bench::Paper& paper, const Truth& truth, stats::Random random) {
  bench::Evidence evidence{.arms = bench::kGrid};
  for (const Recipe& arm : bench::kGrid) {
    stats::Summary steps = printed_formation(paper, arm);
    truth(arm, steps, random);
    for (std::uint64_t seed = 0; seed < 15; ++seed) {
      const double formed =
          100 *
          std::ceil((steps.mean - 50 + std::max(steps.deviation, 20.0) * random.normal()) / 100);
      auto table = std::make_shared<Table>();
      table->set("step", std::vector{0.0, formed});
      table->set("ce_pred", std::vector{4.0, 0.3});
      evidence.all_runs.push_back({bench::with_seed(arm, seed), table, {}});
    }
  }
  return evidence;
}

// A row of the table in docs/claims.md: the outcomes of each claim, in percent.
std::string error_rates(const std::string& name, const Truth& truth) {
  constexpr int kReplications = 400;
  const bench::Paper paper;
  std::string row = "| " + name + " |";
  for (const bench::Claim& claim : bench::select_claims({"formation-delay", "symmetry-slowdown"})) {
    std::map<bench::Outcome, int> counts;
    for (int i = 0; i < kReplications; ++i) {
      bench::Evidence evidence = simulated(paper, truth, stats::Random(0, i));
      bench::Checks checks(paper, claim.id, bench::EvidenceKind::Own);
      claim.judge(evidence, checks);
      bench::Verdict verdict;
      checks.conclude(verdict);
      ++counts[verdict.outcome];
    }
    using enum bench::Outcome;
    for (const bench::Outcome kind : {Reproduced, NumbersDiffer, Inconclusive, Contradicted})
      row += fmt::format(" {:.0f} {}", 100.0 * counts[kind] / kReplications,
                         kind == Contradicted ? '|' : '/');
  }
  return row;
}

TEST_CASE("the manual gives the error rates of the headline rules of training") {
  const auto moved = [](const Recipe& which, double mean) -> Truth {
    return [=](const Recipe& arm, stats::Summary& steps, stats::Random&) {
      if (arm == which) steps = {mean, steps.deviation * mean / steps.mean, steps.count};
    };
  };
  const Truth uncertain = [](const Recipe&, stats::Summary& steps, stats::Random& random) {
    steps.mean += steps.deviation / std::sqrt(5) * random.normal();
  };
  const std::string manual = read_file(source_path("docs/claims.md"));
  for (const auto& [name, truth] : std::vector<std::pair<std::string, Truth>>{
           {"the paper's means are exact", moved(bench::kApeFree, 600)},
           {"the paper's means have the error of five seeds", uncertain},
           {"the slowdown is 2.0×", moved(bench::kApeSym, 1200)},
           {"the slowdown is 2.3×", moved(bench::kApeSym, 1380)},
           {"the slowdown is 3.6×", moved(bench::kApeSym, 2160)},
           {"there is no slowdown", moved(bench::kApeSym, 600)},
           {"the ban on the phase costs nothing", moved(bench::kRopeImag, 940)}}) {
    const std::string row = error_rates(name, truth);
    CAPTURE(row);
    CHECK(manual.find(row) != std::string::npos);
  }
}

}  // namespace
}  // namespace qkspec::test
