// Error rates and coverage by simulation. Tolerances are about four standard errors.
#include <cmath>

#include "stats/adjust.hpp"
#include "stats/correlation.hpp"
#include "stats/describe.hpp"
#include "stats/intervals.hpp"
#include "stats/mann_whitney.hpp"
#include "stats/permutation.hpp"
#include "tests/stats/plain.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

using namespace stats;
using std::size_t;

double rejection_rate(const std::function<double(Random&)>& p) {
  return simulate(8000, [&](Random& random) { return p(random) <= 0.05 ? 1.0 : 0.0; });
}

double covers(const Interval& interval, double truth) {
  return interval.low <= truth && truth <= interval.high ? 1 : 0;
}

Statistic mean_of(const Values& values) {
  return [&values](std::span<const size_t> rows) {
    double sum = 0;
    for (const size_t row : rows) sum += values[row];
    return sum / static_cast<double>(rows.size());
  };
}

TEST_CASE("the generator's normals and chi-squares have the right distributions") {
  Random random(3);
  const Values draws = normals(random, 1'000'000);
  for (const double x : {-3.9, -3.0, -1.0, -0.1, 0.0, 0.5, 2.0, 3.7}) {
    const double expected = std::erfc(-x / std::sqrt(2)) / 2;
    const auto below =
        std::count_if(draws.begin(), draws.end(), [&](double draw) { return draw < x; });
    CHECK_NEAR(static_cast<double>(below) / 1e6, expected,
               4 * std::sqrt(expected * (1 - expected) / 1e6));
  }
  for (const double degrees : {1.0, 2.0, 700.0}) {
    Values squares(100'000);
    for (double& value : squares) value = random.chi_squared(degrees);
    CHECK_NEAR(mean(squares), degrees, 4 * std::sqrt(2 * degrees / 1e5));
    CHECK_NEAR(standard_deviation(squares) / std::sqrt(2 * degrees), 1, 0.025);
  }
}

TEST_CASE("each test rejects a true null 5% of the time") {
  const Alternative way = GENERATE(Alternative::Greater, Alternative::TwoSided);
  CHECK_NEAR(rejection_rate(
                 [&](Random& r) { return mann_whitney(normals(r, 12), normals(r, 11), way).p; }),
             0.05, 0.012);
  CHECK_NEAR(rejection_rate([&](Random& r) {
               return mann_whitney(normals(r, 60), normals(r, 40), way, RankMethod::Normal).p;
             }),
             0.05, 0.01);
  CHECK_NEAR(rejection_rate(
                 [&](Random& r) { return permutation_test(normals(r, 6), normals(r, 5), way).p; }),
             0.05, 0.01);
  CHECK_NEAR(rejection_rate([&](Random& r) {
               return permutation_test(normals(r, 20), normals(r, 20), way,
                                       {.draws = 99, .seed = r.bits()})
                   .p;
             }),
             0.05, 0.01);
  CHECK_NEAR(
      rejection_rate([&](Random& r) { return pearson(normals(r, 10), normals(r, 10), way).p; }),
      0.05, 0.01);
  CHECK_NEAR(
      rejection_rate([&](Random& r) { return spearman(normals(r, 30), normals(r, 30), way).p; }),
      0.05, 0.01);
}

TEST_CASE("with heavy ties the exact test stays under its level") {
  const auto coarse = [](Random& random) {
    Values values(8);
    for (double& value : values) value = static_cast<double>(random.below(3));
    return values;
  };
  const double rate = rejection_rate(
      [&](Random& r) { return mann_whitney(coarse(r), coarse(r), Alternative::Greater).p; });
  CHECK((rate > 0.01 && rate <= 0.05));
}

TEST_CASE("a partial correlation removes a confounder that fools the plain one") {
  const auto confounded = [](bool controlled) {
    return rejection_rate([=](Random& random) {
      const Values z = normals(random, 20);
      Values x = z;
      Values y = z;
      for (double& value : x) value += random.normal();
      for (double& value : y) value += random.normal();
      return (controlled ? partial_correlation(x, y, {z}, Partial::Pearson) : pearson(x, y)).p;
    });
  };
  CHECK_NEAR(confounded(true), 0.05, 0.01);
  CHECK(confounded(false) > 0.5);
}

TEST_CASE("the corrections hold the rates that they promise") {
  // Of 20 independent tests, the first 15 are true nulls.
  const auto rate = [](Correction correction, bool family_wise) {
    return simulate(8000, [=](Random& random) {
      Values p(20);
      for (size_t i = 0; i < p.size(); ++i)
        p[i] = std::erfc((random.normal() + (i < 15 ? 0 : 3)) / std::sqrt(2)) / 2;
      const Values q = adjust(p, correction).q;
      const auto count = [&](int first) {
        return static_cast<double>(
            std::count_if(q.begin(), q.begin() + first, [](double x) { return x <= 0.05; }));
      };
      return family_wise ? std::min(count(15), 1.0) : count(15) / std::max(count(20), 1.0);
    });
  };
  CHECK_NEAR(rate(Correction::BenjaminiHochberg, false), 0.05 * 15 / 20, 0.005);
  CHECK_NEAR(rate(Correction::BenjaminiYekutieli, false), 0.05 * 15 / 20 / 3.5977, 0.003);
  CHECK_NEAR(rate(Correction::Bonferroni, true), 1 - std::pow(1 - 0.05 / 20, 15), 0.009);
  CHECK(rate(Correction::Holm, true) > rate(Correction::Bonferroni, true));
  CHECK(rate(Correction::Holm, true) < 0.05 + 0.009);
}

TEST_CASE("intervals cover the truth, and the plain bootstrap fails where it is known to") {
  CHECK_NEAR(
      simulate(8000, [](Random& r) { return covers(mean_interval(summarise(normals(r, 5))), 0); }),
      0.95, 0.01);
  CHECK(simulate(8000, [](Random& r) {
          return covers(ratio_interval(summarise(normals(r, 5, 20)), summarise(normals(r, 5, 10))),
                        2);
        }) > 0.95);
  const auto plain = [](size_t size) {
    return simulate(600, [=](Random& r) {
      return covers(
          bootstrap(size, mean_of(normals(r, size)), {.resamples = 400, .seed = r.bits()}), 0);
    });
  };
  CHECK_NEAR(plain(60), 0.945, 0.035);
  CHECK_NEAR(plain(5), 0.84, 0.06);

  const auto clustered = [](bool by_cluster) {
    return simulate(400, [=](Random& random) {
      Values values;
      Values labels;
      for (int cluster = 0; cluster < 30; ++cluster) {
        for (const double value : normals(random, 4, 3 * random.normal())) values.push_back(value);
        labels.resize(values.size(), cluster);
      }
      const BootstrapOptions options{.resamples = 400, .seed = random.bits()};
      return covers(by_cluster ? cluster_bootstrap(labels, mean_of(values), options)
                               : bootstrap(values.size(), mean_of(values), options),
                    0);
    });
  };
  CHECK_NEAR(clustered(true), 0.935, 0.05);
  CHECK(clustered(false) < 0.8);
}

}  // namespace
}  // namespace qkspec::test
