#include "tests/stats/plain.hpp"

#include <bit>
#include <cmath>
#include <numeric>

namespace qkspec::test {

Values plain_ranks(const Values& values) {
  Values ranks;
  for (const double value : values) {
    double rank = 0.5;
    for (const double other : values) rank += other < value ? 1 : other == value ? 0.5 : 0;
    ranks.push_back(rank);
  }
  return ranks;
}

Values all_differences(const Values& x, const Values& y) {
  Values differences;
  for (const double a : x) {
    for (const double b : y) differences.push_back(a - b);
  }
  return differences;
}

double centred_u(const Values& x, const Values& y) {
  double u = 0;
  for (const double difference : all_differences(x, y))
    u += difference > 0 ? 0.5 : difference < 0 ? -0.5 : 0;
  return u;
}

double mean_difference(const Values& x, const Values& y) {
  const Values differences = all_differences(x, y);
  return std::accumulate(differences.begin(), differences.end(), 0.0) /
         static_cast<double>(differences.size());
}

double enumerated_p(const Values& x, const Values& y, TwoSampleStatistic statistic,
                    stats::Alternative alternative) {
  const double observed = statistic(x, y);
  double total = 0;
  double as_extreme = 0;
  for (unsigned mask = 0; mask < 1U << (x.size() + y.size()); ++mask) {
    if (std::popcount(mask) != static_cast<int>(x.size())) continue;
    Values a;
    Values b;
    for (std::size_t i = 0; i < x.size() + y.size(); ++i)
      ((mask >> i & 1) != 0 ? a : b).push_back(i < x.size() ? x[i] : y[i - x.size()]);
    const double value = statistic(a, b);
    const double margin = alternative == stats::Alternative::Greater ? value - observed
                          : alternative == stats::Alternative::Less
                              ? observed - value
                              : std::abs(value) - std::abs(observed);
    total += 1;
    as_extreme += margin >= -1e-9 ? 1 : 0;
  }
  return as_extreme / total;
}

Values plain_signed_ranks(Values differences) {
  std::erase(differences, 0);
  Values sizes = differences;
  for (double& size : sizes) size = std::abs(size);
  sizes = plain_ranks(sizes);
  for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] *= differences[i] > 0 ? 1 : -1;
  return sizes;
}

double flipped_p(const Values& differences, stats::Alternative alternative) {
  const auto extremity = [&](unsigned flipped) {
    double sum = 0;
    for (std::size_t i = 0; i < differences.size(); ++i)
      sum += (flipped >> i & 1) != 0 ? -differences[i] : differences[i];
    return stats::extremity(sum, alternative);
  };
  const unsigned total = 1U << differences.size();
  double as_extreme = 0;
  for (unsigned flipped = 0; flipped < total; ++flipped)
    as_extreme += extremity(flipped) >= extremity(0) ? 1 : 0;
  return as_extreme / total;
}

Values normals(stats::Random& random, std::size_t count, double shift) {
  Values values(count);
  for (double& value : values) value = random.normal() + shift;
  return values;
}

double simulate(std::size_t trials, const std::function<double(stats::Random&)>& trial) {
  double sum = 0;
  for (std::size_t i = 0; i < trials; ++i) {
    stats::Random random(2026, 0, i);
    sum += trial(random);
  }
  return sum / static_cast<double>(trials);
}

}  // namespace qkspec::test
