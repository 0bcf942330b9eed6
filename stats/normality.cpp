#include "stats/normality.hpp"

#include <algorithm>
#include <cmath>

#include "stats/describe.hpp"

namespace qkspec::stats {

Shape shape_of(Sample scores) {
  const double centre = mean(scores);
  double second = 0;
  double third = 0;
  double fourth = 0;
  for (const double score : scores) {
    const double square = (score - centre) * (score - centre);
    second += square;
    third += square * (score - centre);
    fourth += square * square;
  }
  if (second == 0) return {};
  const auto n = static_cast<double>(scores.size());
  return {third / second * std::sqrt(n / second), fourth / second * n / second};
}

// In the Edgeworth series the sum's skewness γ changes a tail by the share γz³/6, which is held
// under 5% out to z = 5. The kurtoses say how many of the n terms really take part.
bool is_near_normal(Shape a, Shape b, std::size_t n, double z) {
  constexpr double kLeastTerms = 15;
  const auto count = static_cast<double>(n);
  const double skewness = std::abs(a.skewness * b.skewness) / std::sqrt(count);
  return count >= kLeastTerms * a.kurtosis * b.kurtosis &&
         skewness * std::pow(std::clamp(std::abs(z), 1.0, 5.0), 3) / 6 <= 0.05;
}

std::size_t affordable_draws(std::size_t values_each) {
  return std::clamp<std::size_t>(2'000'000'000 / values_each, 1000, 100'000) - 1;
}

}  // namespace qkspec::stats
