// Tiny, tied, sparse and offset data, on which approximations and rounding go wrong.
#include <cmath>
#include <numeric>

#include "stats/correlation.hpp"
#include "stats/mann_whitney.hpp"
#include "stats/paired.hpp"
#include "stats/permutation.hpp"
#include "stats/rounding.hpp"
#include "tests/stats/plain.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

using namespace stats;
using std::size_t;

Values with_ones(size_t size, size_t ones) {
  Values values(size);
  std::fill_n(values.begin(), ones, 1);
  return values;
}

// Each value is 0, or with this chance one of 1 … levels.
Values sparse(Random& random, size_t size, double chance, size_t levels) {
  Values values(size);
  for (double& value : values)
    value = random.uniform() < chance ? static_cast<double>(1 + random.below(levels)) : 0;
  return values;
}

TEST_CASE("Mann-Whitney is exact on large sparse data") {
  // Of 5 ones among 2,001 values, at least one falls among the first 10.
  double none = 1;
  for (int i = 0; i < 5; ++i) none *= (1991.0 - i) / (2001 - i);
  CHECK_NEAR(mann_whitney(with_ones(10, 1), with_ones(1991, 4), Alternative::TwoSided).p, 1 - none,
             1e-12);
  Random random(1);
  for (int trial = 0; trial < 6; ++trial) {
    const Values x = sparse(random, 14, 0.2, 3);
    const Values y = sparse(random, 1500, 0.01, 5);
    const auto way = static_cast<Alternative>(trial % 3);
    CHECK_NEAR(mann_whitney(y, x, way).p / mann_whitney(y, x, way, RankMethod::Exact).p, 1, 1e-9);
  }
}

TEST_CASE("Mann-Whitney samples where neither counting nor the normal form will do") {
  Random random(2);
  const TestResult few =
      mann_whitney(normals(random, 20, 1.6), normals(random, 50'000), Alternative::Greater);
  CHECK_HAS(few.method, "Monte Carlo");
  CHECK_HAS(few.method, "p is an upper bound");
  CHECK((few.p == 1e-5 && few.p_is_bound));
  CHECK_HAS(mann_whitney(normals(random, 300), normals(random, 200), Alternative::Greater).method,
            "normal");
}

TEST_CASE("Mann-Whitney counts the far tail of a small group against a large one") {
  Values many(2600);
  std::iota(many.begin(), many.end(), 0);
  const Values few{2590.5, 2595.5, 2597.5, 2599.5, 2601, 2602, 2603, 2604};
  // SciPy's mannwhitneyu with method="exact".
  CHECK_NEAR(mann_whitney(few, many, Alternative::TwoSided).p / 2.3193925725024324e-20, 1, 1e-12);
  CHECK_NEAR(mann_whitney(many, few, Alternative::Less).p / 2.3193925725024324e-20, 0.5, 1e-12);
  CHECK(!mann_whitney(few, many, Alternative::Greater).p_is_bound);
  many.resize(200'000, -1);
  CHECK_NEAR(mann_whitney(Values{3000, 3001}, many, Alternative::Greater).p * 200'002 * 200'001, 2,
             1e-9);
}

TEST_CASE("gains computed as after - before tie as the true gains do") {
  Random random(4);
  for (int trial = 0; trial < 200; ++trial) {
    const double unit = trial % 2 == 0 ? 100 : 37;
    Values whole;
    Values gains;
    for (int i = 0; i < 8; ++i) {
      const auto before = static_cast<double>(20 + random.below(60));
      whole.push_back(i < 2 ? i : static_cast<double>(random.below(4)));
      gains.push_back((before + whole.back()) * (1 / unit) - before / unit);
    }
    CAPTURE(gains);
    const auto all_p = [](Sample v) {
      return Values{permutation_test(v.first(4), v.last(4), Alternative::Greater).p,
                    mann_whitney(v.first(4), v.last(4), Alternative::Greater).p,
                    spearman(v.first(6), Values{1, 2, 3, 4, 5, 6}).p};
    };
    CHECK(all_p(gains) == all_p(whole));
  }
}

TEST_CASE("values that really differ are not taken for ties") {
  for (const Values& values : {Values{1e-20, 1e-30, 0.5, 0},
                               {1.7e15, 1.7e15 + 1, 0},
                               {1700000000.123456, 1700000000.124457},
                               {1.000000000001, 1.000000000002, 2},
                               {0x1p-60, 0x1p-61, 0},
                               {-HUGE_VAL, 1e308, HUGE_VAL}})
    CHECK(join_near_ties(values) == values);
}

TEST_CASE("times that are a millisecond or less apart do not tie, however far the pairs lie") {
  Random random(5);
  for (int trial = 0; trial < 300; ++trial) {
    Values before;
    Values after;
    for (int day = 0; day < 12; ++day) {
      before.push_back(1.7e9 + 3e6 * (day + random.uniform()));
      after.push_back(before.back() + std::array{1e-3, 1e-4, 1e-5}.at(trial % 3));
    }
    CHECK(signed_rank_test(after, before, Alternative::TwoSided).p == 2.0 / 4096);
    CHECK(sign_flip_test(after, before, Alternative::TwoSided).p == 2.0 / 4096);
    CHECK(mann_whitney(after, before, Alternative::Greater).statistic == 78);
  }
}

TEST_CASE("a partial correlation of few ranks is tested by permutation, at the right rate") {
  const TestResult six = partial_correlation(Values{1, 2, 3, 4, 5, 6}, Values{1, 2, 3, 4, 6, 5},
                                             {Values{3, 1, 5, 2, 4, 6}}, Partial::RankResiduals);
  CHECK_NEAR(six.p, 22.0 / 720, 1e-15);  // NumPy's lstsq on each order of y's residuals
  CHECK_HAS(six.method, "permutations");
  const Partial kind = GENERATE(Partial::RankResiduals, Partial::ResidualRanks);
  const size_t rows = GENERATE(5, 6);
  const double rate = simulate(2000, [&](Random& r) {
    const Values z = normals(r, rows);
    Values x = z;
    Values y = z;
    for (double& value : x) value += r.normal();
    for (double& value : y) value += r.normal();
    return partial_correlation(x, y, {z}, kind).p <= 0.05 ? 1.0 : 0.0;
  });
  CAPTURE(kind, rows);
  CHECK(rate < 0.07);  // four standard errors above 0.05
}

TEST_CASE("a correlation's p is never below what its n allows") {
  CHECK_NEAR(spearman(Values{1, 2, 3}, Values{10, 20, 30}).p, 1.0 / 3, 1e-15);
  CHECK_NEAR(pearson(Values{1, 2, 3}, Values{10, 20, 30}).p, 1.0 / 3, 1e-15);
  CHECK_NEAR(spearman(Values{3, 3, 5, 8, 8}, Values{1, 2, 3, 4, 5}).p, 1.0 / 15, 1e-15);
  // The lone ones of x and y meet in one pairing of 200.
  for (const auto test : {spearman, pearson})
    CHECK_NEAR(test(with_ones(200, 1), with_ones(200, 1), Alternative::Greater).p, 0.005, 0.001);
}

TEST_CASE("no test rejects a true null too often on tiny, tied, sparse or offset data") {
  const auto rate = [](size_t runs, const std::function<double(Random&)>& p) {
    return simulate(runs, [&](Random& random) { return p(random) <= 0.05 ? 1.0 : 0.0; });
  };
  CHECK(rate(4000, [](Random& r) { return spearman(normals(r, 4), normals(r, 4)).p; }) == 0);
  CHECK(rate(4000, [](Random& r) {
          return spearman(sparse(r, 6, 0.5, 2), sparse(r, 6, 0.5, 2)).p;
        }) < 0.06);
  CHECK(rate(1500, [](Random& r) {
          return mann_whitney(sparse(r, 25, 0.004, 3), sparse(r, 1000, 0.004, 3),
                              Alternative::TwoSided)
              .p;
        }) < 0.065);
  CHECK_NEAR(rate(4000,
                  [](Random& r) {
                    Values all = sparse(r, 12, 1, 100);
                    for (double& value : all) value += 1.7e15;
                    return permutation_test(Sample(all).first(6), Sample(all).last(6),
                                            Alternative::Greater)
                        .p;
                  }),
             0.05, 0.014);
}

TEST_CASE("an offset or an outlier costs a permutation test no digits") {
  Values x{115, 93, 81, 56, 60, 34, 37, 31};
  Values y{70, 98, 43, 66, 52, 88, 75, 40};
  const auto p = [&] { return permutation_test(x, y, Alternative::Greater).p; };
  const double plain = p();
  for (Values* group : {&x, &y}) {
    for (double& value : *group) value += 1.7e15;
  }
  CHECK(p() == plain);
  CHECK(permutation_test(x, y, Alternative::Greater).statistic == -3.125);
  for (Values* group : {&x, &y}) {
    for (double& value : *group) value = (value - 1.7e15) / 100;
  }
  x[0] = 1000;  // which already outweighs all the rest
  const double outweighed = p();
  x[0] = GENERATE(1e14, 9.96921e36, 1e300);
  CHECK(p() == outweighed);
  CHECK(permutation_test(Values{1.0 / 3, 2.0 / 3}, Values{1, 0}, Alternative::Greater).p ==
        4.0 / 6);
}

TEST_CASE("what a control explains up to rounding has no correlation") {
  Values x;
  Values control;
  for (int i = 0; i < 12; ++i) x.push_back(1.7e9 + control.emplace_back(i / 10.0));
  Random random(3);
  CHECK(std::isnan(
      partial_correlation(x, normals(random, 12), {control}, Partial::Pearson).statistic));
  CHECK(std::isnan(
      partial_correlation(control, normals(random, 12), {x}, Partial::Pearson).statistic));
}

}  // namespace
}  // namespace qkspec::test
