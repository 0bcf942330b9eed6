// Sign flips and signed ranks. Values are SciPy 1.17's, by the call named beside them.
#include "stats/paired.hpp"

#include <cmath>

#include "stats/describe.hpp"
#include "tests/stats/plain.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

using namespace stats;
using enum Alternative;

// The signed-rank test of difference(1) … difference(count).
TestResult ranked_series(int count, const std::function<int(int)>& difference) {
  Values x;
  for (int i = 1; i <= count; ++i) x.push_back(difference(i));
  return signed_rank_test(x, Values(x.size()), Greater);
}

TEST_CASE("paired tests match SciPy on data with a tie and a zero") {
  const Values x{125, 115, 130, 140, 140, 115, 140, 125, 140, 135};
  const Values y{110, 122, 125, 120, 140, 124, 123, 137, 135, 145};
  // wilcoxon, with method=PermutationMethod(n_resamples=inf)
  const TestResult ranked = signed_rank_test(x, y, Greater);
  CHECK(ranked.statistic == 27);
  CHECK(ranked.p == 162.0 / 512);
  CHECK(ranked.least_p == 1.0 / 512);
  CHECK_HAS(ranked.method, "without 1 zero difference");
  CHECK(signed_rank_test(x, y, Less).p == 361.0 / 512);
  CHECK(signed_rank_test(x, y, TwoSided).p == 324.0 / 512);
  CHECK_NEAR(paired_rank_biserial(x, y), (27.0 - 18) / 45, 1e-15);
  // permutation_test, with permutation_type="samples"
  CHECK(sign_flip_test(x, y, Greater).statistic == 2.4);
  CHECK(sign_flip_test(x, y, Greater).p == 278.0 / 1024);
  CHECK(sign_flip_test(x, y, Less).p == 756.0 / 1024);
  CHECK(sign_flip_test(x, y, TwoSided).p == 556.0 / 1024);
  CHECK_FAILS(signed_rank_test(x, Values{1}, Less), "y must be as long as x");
}

TEST_CASE("signed ranks match SciPy on many pairs") {
  // wilcoxon, with method="exact"
  CHECK_NEAR(ranked_series(60, [](int i) { return i % 3 == 0 ? -i : i; }).p, 0.017781586892383183,
             1e-15);
  // With method="approx" and correction=True.
  const TestResult normal = ranked_series(3000, [](int i) { return i % 19 < 9 ? -i : i; });
  CHECK_NEAR(normal.p, 0.004440178606522931, 1e-12);
  CHECK_HAS(normal.method, "normal");
  // binomtest(1100, 2100): where all sizes tie, only the signs count.
  CHECK_NEAR(ranked_series(2100, [](int i) { return i <= 1100 ? 1 : -1; }).p, 0.015360353932121245,
             1e-13);
  CHECK(ranked_series(2000, [](int i) { return i; }).p_is_bound);
}

TEST_CASE("paired tests match their plain twins on random tied data, in any unit") {
  Random random(7);
  for (int trial = 0; trial < 200; ++trial) {
    // The twins get whole numbers, and the tests get those rounded by a unit or an offset.
    const double unit = std::array{1.0, 10.0, 37.0, 100.0}[trial % 4];
    const double offset = trial % 8 == 1 ? 1e7 : 0;
    Values x;
    Values y;
    Values differences;
    for (std::size_t i = 1 + random.below(11); i > 0; --i) {
      const auto a = static_cast<double>(random.below(2 + trial % 9));
      const auto b = static_cast<double>(random.below(2 + trial % 7));
      x.push_back((offset + a) / unit);
      y.push_back((offset + b) / unit);
      differences.push_back(a - b);
    }
    CAPTURE(x, y);
    for (const Alternative way : {Greater, Less, TwoSided}) {
      CHECK(sign_flip_test(x, y, way).p == flipped_p(differences, way));
      CHECK(signed_rank_test(x, y, way).p == flipped_p(plain_signed_ranks(differences), way));
    }
    Values means;
    for (std::size_t i = 0; i < differences.size(); ++i) {
      for (std::size_t j = 0; j <= i; ++j) means.push_back((differences[i] + differences[j]) / 2);
    }
    CHECK_NEAR(paired_hodges_lehmann(x, y), median(means) / unit, 1e-14);
  }
}

TEST_CASE("equal pairs give p = 1, and two runs that never ended tie") {
  const Values same{0.3, HUGE_VAL};
  CHECK(signed_rank_test(same, Values{0.1 + 0.2, HUGE_VAL}, TwoSided).p == 1);
  CHECK(sign_flip_test(Values{1, 2}, Values{1, 2}, Greater).p == 1);
  CHECK(
      signed_rank_test(Values{HUGE_VAL, HUGE_VAL, 5}, Values{3, HUGE_VAL, 6}, Greater).statistic ==
      2);
}

TEST_CASE("drawn sign flips agree with counted ones, on any number of threads") {
  Random random(8);
  Values x = normals(random, GENERATE(36, 200), 0.15);
  if (x.size() > 40) {
    CHECK_HAS(sign_flip_test(x, Values(200), Less, {.draws = 99}).method, "Monte Carlo");
    for (double& value : x) value = std::round(100 * value) / 100;
  }
  const Values y(x.size());
  const Alternative way = GENERATE(Less, TwoSided);
  const TestResult exact = sign_flip_test(x, y, way);
  CHECK_HAS(exact.method, "exact");
  const auto drawn = [&] { return sign_flip_test(x, y, way, {.most_enumerated = 0}).p; };
  double one_thread = 0;
  with_threads(1, [&] { one_thread = drawn(); });
  with_threads(3, [&] { CHECK(drawn() == one_thread); });
  CHECK_NEAR(one_thread, exact.p, 0.007);  // four standard errors
}

}  // namespace
}  // namespace qkspec::test
