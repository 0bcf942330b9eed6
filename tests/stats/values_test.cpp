#include <atomic>
#include <cmath>

#include "stats/adjust.hpp"
#include "stats/clustered_partial.hpp"
#include "stats/correlation.hpp"
#include "stats/describe.hpp"
#include "stats/intervals.hpp"
#include "stats/mann_whitney.hpp"
#include "stats/permutation.hpp"
#include "stats/random.hpp"
#include "tests/stats/plain.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

using namespace stats;
constexpr Alternative kGreater = Alternative::Greater;
constexpr Alternative kLess = Alternative::Less;
constexpr Alternative kTwoSided = Alternative::TwoSided;

void check_all(const Values& actual, const Values& expected, double tolerance) {
  REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) CHECK_NEAR(actual[i], expected[i], tolerance);
}

TEST_CASE("Mann-Whitney gives the counts of plain enumeration") {
  const TestResult plain =
      mann_whitney(Values{19, 22, 16, 29, 24}, Values{20, 11, 17, 12}, kGreater);
  CHECK(plain.statistic == 17);
  CHECK_NEAR(plain.p, 7.0 / 126, 1e-15);
  CHECK_NEAR(*plain.least_p, 1.0 / 126, 1e-15);
  CHECK_HAS(plain.method, "exact");

  const Values x{94, 108, 110, 90};
  const Values y{80, 94, 85, 90, 90, 90, 108, 94, 78, 105, 88};
  CHECK(mann_whitney(x, y, kGreater).statistic == 35);
  CHECK_NEAR(mann_whitney(x, y, kGreater).p, 74.0 / 1365, 1e-15);
  CHECK_NEAR(mann_whitney(x, y, kTwoSided).p, 135.0 / 1365, 1e-15);
  // SciPy's mannwhitneyu with method="asymptotic".
  CHECK_NEAR(mann_whitney(x, y, kTwoSided, RankMethod::Normal).p, 0.0980698227411, 1e-12);
  CHECK_NEAR(rank_biserial(x, y), 2 * 35.0 / 44 - 1, 1e-15);

  CHECK_NEAR(mann_whitney(Values{1, 2, 3, 4, 5, 6, 7, 8, 9, 10},
                          Values{2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24}, kTwoSided)
                 .p,
             7688.0 / 646646, 1e-15);
}

TEST_CASE("equal values give p = 1, never NaN") {
  const Alternative alternative = GENERATE(kGreater, kLess, kTwoSided);
  const Values same(4, 0.1);
  CHECK(mann_whitney(same, same, alternative).p == 1);
  CHECK(mann_whitney(same, same, alternative).least_p == 1);
  CHECK(mann_whitney(same, same, alternative, RankMethod::Normal).p == 1);
  CHECK(permutation_test(same, Values(3, 0.1), alternative).p == 1);
}

TEST_CASE("large tied samples take the normal approximation, and say so") {
  Values x;
  Values y;
  for (int i = 0; i < 2000; ++i) {
    x.push_back(i % 3);
    y.push_back(i % 4);
  }
  const TestResult result = mann_whitney(x, y, kLess);
  CHECK(result.statistic == 2e6 + centred_u(x, y));
  CHECK((result.p > 0 && result.p < 1e-30));
  CHECK(!result.least_p);
  CHECK_HAS(result.method, "normal approximation");
  CHECK_FAILS(mann_whitney(x, y, kLess, RankMethod::Exact), "too large");
}

TEST_CASE("the permutation test counts splits that differ only by rounding as ties") {
  const double offset = GENERATE(0.0, 1e9);
  const double scale = GENERATE(1e-200, 1.0, 1e200);
  const auto at = [&](double value) { return (value + offset) * scale; };
  CHECK_NEAR(permutation_test(Values{at(0.1), at(0.2), at(0.3)}, Values{at(0.3), at(0.2), at(0.1)},
                              kGreater)
                 .p,
             14.0 / 20, 1e-15);
}

TEST_CASE("Monte Carlo p is never 0, follows its seed, and ignores the thread count") {
  Random random(1);
  const Values x = normals(random, 30);
  const TestResult apart = permutation_test(normals(random, 30, 50), x, kGreater, {.draws = 999});
  CHECK(apart.p == 1.0 / 1000);
  CHECK_HAS(apart.method, "Monte Carlo");

  const Values a = normals(random, 7, 0.5);
  const Values b = normals(random, 6);
  const auto sampled = [&](std::uint64_t seed) {
    return permutation_test(a, b, kTwoSided, {.most_enumerated = 0, .seed = seed}).p;
  };
  double one_thread = 0;
  with_threads(1, [&] { one_thread = sampled(0); });
  with_threads(3, [&] { CHECK(sampled(0) == one_thread); });
  CHECK(sampled(1) != one_thread);
  CHECK_NEAR(one_thread, permutation_test(a, b, kTwoSided).p, 0.007);  // four standard errors
}

TEST_CASE("exact tests, ranks and shifts match their plain twins on random tied data") {
  Random random(5);
  for (int trial = 0; trial < 150; ++trial) {
    const auto draw = [&] {
      Values values(1 + random.below(6));
      for (double& value : values) value = 0.1 * static_cast<double>(random.below(2 + trial % 9));
      return values;
    };
    const Values x = draw();
    const Values y = draw();
    CAPTURE(x, y);
    for (const Alternative alternative : {kGreater, kLess, kTwoSided}) {
      const TestResult ranked = mann_whitney(x, y, alternative);
      const TestResult permuted = permutation_test(x, y, alternative);
      CHECK_NEAR(ranked.p, enumerated_p(x, y, centred_u, alternative), 1e-12);
      CHECK_NEAR(permuted.p, enumerated_p(x, y, mean_difference, alternative), 1e-12);
      CHECK((*ranked.least_p <= ranked.p && *permuted.least_p <= permuted.p));
    }
    CHECK_NEAR(hodges_lehmann(x, y), median(all_differences(x, y)), 1e-15);
    Values wide = normals(random, 50);
    wide.insert(wide.end(),
                {x[0], x[0], trial % 2 == 0 ? 1e308 : 0, trial % 3 == 0 ? -HUGE_VAL : -0.0});
    CHECK(ranks(wide) == plain_ranks(wide));
  }
}

TEST_CASE("corrections") {
  // The example of Benjamini and Hochberg (1995).
  check_all(adjust(Values{.0001, .0004, .0019, .0095, .0201, .0278, .0298, .0344, .0459, .3240,
                          .4262, .5719, .6528, .7590, 1})
                .q,
            {.0015, .003, .0095, .035625, .0603, .063857, .063857, .0645, .0765, .486, .581182,
             .714875, .753231, .813214, 1},
            1e-6);
  const Adjusted gaps = adjust(Values{0.01, NAN, 0.04, 0.03});
  CHECK(gaps.family_size == 3);
  CHECK(std::isnan(gaps.q[1]));
  check_all({gaps.q[0], gaps.q[2], gaps.q[3]}, {0.03, 0.04, 0.04}, 1e-15);
  // From the definitions; the harmonic sum for four is 25/12.
  const Values p{0.01, 0.04, 0.03, 0.005};
  check_all(adjust(p, Correction::BenjaminiYekutieli).q, {0.5 / 12, 1.0 / 12, 1.0 / 12, 0.5 / 12},
            1e-15);
  check_all(adjust(p, Correction::Holm).q, {0.03, 0.06, 0.06, 0.02}, 1e-15);
  check_all(adjust(p, Correction::Bonferroni).q, {0.04, 0.16, 0.12, 0.02}, 1e-15);
  CHECK_FAILS(adjust(Values{1.5}), "outside 0 to 1");
}

TEST_CASE("correlations match SciPy, with residuals from NumPy's lstsq") {
  const TestResult tied = spearman(Values{1, 2, 3, 4, 5}, Values{5, 6, 7, 8, 7});
  CHECK_NEAR(tied.statistic, 0.8207826817, 1e-10);
  CHECK_NEAR(tied.t_p.value(), 0.0885870053, 1e-10);
  CHECK_NEAR(tied.p, 16.0 / 120, 1e-15);  // of all pairings

  const Values x{2.1, 3.4, 1.9, 5.6, 4.4, 3.3, 6.1, 2.8};
  const Values y{1.0, 2.9, 2.2, 4.1, 5.0, 2.5, 4.8, 3.1};
  const Values z{0.3, 0.9, 0.1, 1.4, 0.8, 1.1, 1.2, 0.2};
  CHECK_NEAR(pearson(x, y).statistic, 0.8526460762859, 1e-12);
  CHECK_NEAR(pearson(x, y).p, 0.0071408656638, 1e-12);
  CHECK_NEAR(pearson(x, y, kLess).p, 1 - 0.0071408656638 / 2, 1e-12);
  const TestResult partial = partial_correlation(x, y, {z}, Partial::Pearson);
  CHECK_NEAR(partial.statistic, 0.8236158392296, 1e-12);
  CHECK_NEAR(partial.p, 0.0227657198528, 1e-12);
  CHECK_NEAR(partial_coefficient(x, y, {z}, Partial::ResidualRanks), 0.8333333333333, 1e-12);
  CHECK_NEAR(partial_coefficient(x, y, {z}, Partial::RankResiduals), 0.9387093673425, 1e-12);
  CHECK(partial_correlation(x, y, {z, z}, Partial::Pearson).p == partial.p);

  CHECK(spearman(x, x).p == 2.0 / 40320);
  CHECK(std::isnan(pearson(x, Values(8, 0.1)).statistic));
  CHECK(std::isnan(partial_coefficient(x, y, {x}, Partial::Pearson)));
  CHECK_FAILS(pearson(x, Values{1, 2, 3}), "pearson: y must be as long as x");
  CHECK_FAILS(spearman(Values{1, NAN, 3}, Values{1, 2, 3}), "spearman: x holds NaN");
}

TEST_CASE("intervals") {
  const Interval five = mean_interval(summarise(Values{1, 2, 3, 4, 5}));
  CHECK_NEAR(five.high, 3 + 2.7764451052 * std::sqrt(0.5), 1e-9);  // t from the tables, 4 degrees
  CHECK(std::isnan(mean_interval(summarise(Values{1})).low));

  const Values labels{7, 7, 2, 2, 2, 9};
  const auto splits_a_cluster = [&](std::span<const std::size_t> rows) {
    return std::count(rows.begin(), rows.end(), 2) == std::count(rows.begin(), rows.end(), 4) ? 0.0
                                                                                              : 1.0;
  };
  CHECK(cluster_bootstrap(labels, splits_a_cluster).high == 0);
  CHECK(bootstrap(labels.size(), splits_a_cluster).high == 1);
  CHECK(std::isnan(cluster_bootstrap(Values(6, 1), splits_a_cluster).low));

  const auto weighted = [](std::span<const std::size_t> rows) {
    return std::sqrt(rows[0] + 50 * rows[1]);
  };
  double one_thread = 0;
  with_threads(1, [&] { one_thread = bootstrap(50, weighted).low; });
  with_threads(3, [&] { CHECK(bootstrap(50, weighted).low == one_thread); });
}

TEST_CASE("progress counts every draw once") {
  std::atomic<std::size_t> done = 0;
  const auto count = [&](std::size_t more) { done += more; };
  const auto first_row = [](auto rows) { return static_cast<double>(rows[0]); };
  bootstrap(9, first_row, {.resamples = 123, .progress = count});
  CHECK(done.exchange(0) == 123);
  permutation_test(Values{1, 2}, Values{3, 4}, Alternative::Less,
                   {.most_enumerated = 0, .draws = 2345, .progress = count});
  CHECK(done == 2345);
}

TEST_CASE("the fast bootstrap of a partial correlation gives the plain one's interval") {
  const std::uint64_t seed = GENERATE(range(0, 12));
  Random random(seed);
  const std::size_t rows = 20 + random.below(60);
  // Uneven clusters, ties, lumps, and in some cases a control that repeats another.
  std::vector<Values> columns(3 + seed % 3, Values(rows));
  Values labels(rows);
  for (std::size_t i = 0; i < rows; ++i) {
    labels[i] = static_cast<double>(random.below(7));
    for (Values& column : columns)
      column[i] = i % 9 == 1 ? column[0] : std::exp(3 * random.normal());
  }
  if (seed % 6 == 5) columns[4] = columns[3];
  const Statistic plain = [&](std::span<const std::size_t> chosen) {
    std::vector<Values> drawn(columns.size());
    for (std::size_t c = 0; c < columns.size(); ++c) {
      for (const std::size_t row : chosen) drawn[c].push_back(columns[c][row]);
    }
    return partial_coefficient(drawn[0], drawn[1], {drawn.begin() + 2, drawn.end()},
                               Partial::ResidualRanks);
  };
  const Interval slow = cluster_bootstrap(labels, plain, {.resamples = 200});
  const Interval fast = cluster_bootstrap(
      labels,
      clustered_partial(labels, columns[0], columns[1], {columns.begin() + 2, columns.end()}),
      {.resamples = 200});
  check_all({fast.estimate, fast.low, fast.high}, {slow.estimate, slow.low, slow.high}, 1e-12);
}

}  // namespace
}  // namespace qkspec::test
