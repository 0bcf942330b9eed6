// The statistics of `qkspec compare`: against SciPy, against a plain twin, and under no effect.
#include <cmath>

#include "bench/compare/contrast.hpp"
#include "bench/compare/varied_arms.hpp"
#include "stats/random.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

using namespace bench;

// Runs that would form at these steps, and are stopped at the limit.
ComparedArm arm_at(const std::vector<double>& steps, double limit = 6000) {
  ComparedArm arm{"", {}, std::vector(steps.size(), limit)};
  for (std::size_t seed = 0; seed < steps.size(); ++seed)
    arm.formation.runs.push_back({seed, std::min(steps[seed], limit), steps[seed] <= limit});
  return arm;
}

// On a grid of steps. Each seed has a pace that its arms share, and every arm is drawn alike.
std::vector<ComparedArm> arms_without_effect(stats::Random& random,
                                             const std::vector<double>& limits, std::size_t seeds,
                                             double grid) {
  std::vector<double> paces(seeds);
  random.fill_normal(paces);
  std::vector<ComparedArm> arms;
  for (const double limit : limits) {
    std::vector<double> steps = paces;
    for (double& step : steps)
      step = grid * std::ceil(500 * std::exp(0.1 * step + 0.2 * random.normal()) / grid);
    arms.push_back(arm_at(steps, limit));
  }
  return arms;
}

const std::vector<double> kBaselineSteps{480, 500, 460, 520, 500, 480, 540, 460};

// From SciPy 1.17: gmean, ttest_1samp's interval, permutation_test and false_discovery_control.
TEST_CASE("a comparison's ratios, intervals and p are SciPy's") {
  const std::vector<Contrast> found = contrasts_of(
      {arm_at(kBaselineSteps), arm_at({1080, 1040, 1100, 1060, 1160, 1000, 1120, 1020}),
       arm_at({500, 480, 500, 520, 540, 520, 520, 500}),
       arm_at({440, 460, 480, 440, 480, 420, 480, 440})});
  const std::vector<std::vector<double>> scipy{
      {2.1783972111129812, 2.072304551287473, 2.289921337303729, 0.0078125, 0.0234375},
      {1.036400165961126, 0.9902665089511298, 1.0846830568287535, 0.109375, 0.109375},
      {0.9241004924484114, 0.8750891409738784, 0.9758568357882152, 0.0234375, 0.03515625}};
  for (std::size_t i = 0; i < scipy.size(); ++i) {
    const std::vector ours{found[i].ratio.estimate, found[i].ratio.low, found[i].ratio.high,
                           found[i].p, found[i].q};
    for (std::size_t j = 0; j < ours.size(); ++j) CHECK_NEAR(ours[j], scipy[i][j], 1e-12);
    CHECK(!found[i].bound);
  }
  CHECK(found[0].answer == Direction::Slower);
  CHECK(found[1].answer == Direction::Undecided);
  CHECK(found[2].answer == Direction::Faster);
  // SciPy's noncentral t has a power of 0.8 at these many seeds.
  CHECK_NEAR(seeds_to_decide(found[1], 1).value(), 21, 1);
  CHECK_NEAR(seeds_to_decide(found[1], 3).value(), 28, 1);
}

TEST_CASE("runs that never form make the ratio a bound, and are cut at the earlier limit") {
  const ComparedArm quick = arm_at(std::vector(8, 500.0), 1000);
  const ComparedArm slow = arm_at({900, 1500, 1500, 1500, 1500, 1500, 1500, 9000}, 2000);
  const Contrast lower = contrasts_of({quick, slow})[0];
  CHECK(lower.bound == RatioBound::Lower);
  CHECK_NEAR(lower.ratio.estimate, std::pow(1.8 * 128, 1.0 / 8), 1e-12);
  CHECK(std::isnan(lower.ratio.low));
  CHECK(lower.p == 2.0 / 256);
  const Contrast upper = contrasts_of({slow, quick})[0];
  CHECK(upper.bound == RatioBound::Upper);
  CHECK(upper.answer == Direction::Faster);

  const Contrast both =
      contrasts_of({arm_at({500, 500, 500, 500, 500, 500, 500, 9000}, 1000), slow})[0];
  CHECK(both.bound == RatioBound::Both);
  CHECK(std::isnan(both.ratio.estimate));
  CHECK(both.p == 2.0 / 128);

  const std::vector never(8, HUGE_VAL);
  const Contrast neither = contrasts_of({arm_at(never, 1000), arm_at(never, 2000)})[0];
  CHECK(neither.p == 1);
  CHECK(!seeds_to_decide(neither, 1));
  CHECK_NEAR(contrasts_of({quick, arm_at(std::vector(8, 1500.0))})[0].ratio.estimate, 3, 1e-12);
}

TEST_CASE("the p counts every flip of signs, whatever ties the grid makes") {
  stats::Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const std::size_t seeds = 1 + random.below(9);
    const auto arms = arms_without_effect(random, {600, 700}, seeds, trial % 2 == 0 ? 100 : 20);
    const auto sum = [&](std::size_t flips) {
      double total = 0;
      for (std::size_t i = 0; i < seeds; ++i)
        total += ((flips >> i & 1) != 0 ? -1 : 1) *
                 (std::log(std::min(arms[1].formation.runs[i].step, 600.0)) -
                  std::log(arms[0].formation.runs[i].step));
      return std::abs(total);
    };
    double as_far = 0;
    for (std::size_t flips = 0; flips < std::size_t{1} << seeds; ++flips)
      as_far += sum(flips) >= sum(0) - 1e-11 ? 1 : 0;
    CHECK(contrasts_of(arms)[0].p == std::ldexp(as_far, -static_cast<int>(seeds)));
  }
}

// The test is exact, so the true rate may lie just under 5%, and a count may pass it by chance.
TEST_CASE("under no effect, a comparison finds one at most 5% of the time") {
  constexpr int kTrials = 4000;
  const std::vector<double> limits =
      GENERATE(std::vector{6000.0, 6000.0}, std::vector{560.0, 560.0}, std::vector{560.0, 6000.0},
               std::vector(3, 6000.0), std::vector(5, 6000.0), std::vector(5, 560.0),
               std::vector{6000.0, 500.0, 600.0});
  const std::size_t seeds = GENERATE(8, 12);
  stats::Random random(2, seeds, limits.size());
  double found = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto contrasts = contrasts_of(arms_without_effect(random, limits, seeds, 20));
    found += std::ranges::count(contrasts, Direction::Undecided, &Contrast::answer) <
                     std::ssize(contrasts)
                 ? 1
                 : 0;
  }
  CAPTURE(limits, seeds);
  CHECK(found / kTrials <= 0.05 + 2 * std::sqrt(0.05 * 0.95 / kTrials));
  CHECK(found > 0);
}

TEST_CASE("too few seeds are known beforehand, also after correction") {
  CHECK_HAS(too_few_seeds(5, 1), "cannot fall under 0.0625");
  CHECK(too_few_seeds(6, 1).empty());
  CHECK_HAS(too_few_seeds(6, 2), "only if 2 of the 2 arms differ");
  CHECK(too_few_seeds(8, 6).empty());
  CHECK_HAS(too_few_seeds(8, 7), "at least 9 seeds");
  const ComparedArm base = arm_at(std::vector(6, 500.0));
  const ComparedArm later = arm_at(std::vector(6, 900.0));
  CHECK(contrasts_of({base, later, base})[0].answer == Direction::Undecided);
  CHECK(contrasts_of({base, later, later})[0].answer == Direction::Slower);
  CHECK(seeds_to_decide(contrasts_of({base, later, base})[0], 2) == 7);
}

}  // namespace
}  // namespace qkspec::test
