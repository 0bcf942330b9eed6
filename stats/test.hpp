// What every hypothesis test takes and returns.
#pragma once

#include <optional>
#include <span>
#include <string>

namespace qkspec::stats {

using Sample = std::span<const double>;

/// `Greater`: the first sample tends to be larger, or the correlation is positive. An exact
/// two-sided p counts the outcomes at least as far from the null mean; it does not double a tail.
enum class Alternative { Greater, Less, TwoSided };

struct TestResult {
  double statistic = 0;
  double p = 1;
  std::string method;
  /// Exact tests only: the smallest p that any arrangement of these values could give. If it is not
  /// below your level, no outcome could have been significant.
  std::optional<double> least_p;
  /// For a correlation whose p is by permutation: the p that Student's t would have given.
  std::optional<double> t_p{};
  /// The true p may be far smaller: no random draw was as extreme as the data, or p underflowed.
  bool p_is_bound = false;
};

/// How far a statistic lies from its null mean, in the direction that the alternative looks.
double extremity(double deviation, Alternative alternative);

enum class Infinities { Refused, Allowed };
/// Throws std::invalid_argument, naming the function and its argument, if `sample` has fewer than
/// `least` values or holds NaN.
void require_sample(const char* function, const char* argument, Sample sample, std::size_t least,
                    Infinities infinities = Infinities::Refused);

}  // namespace qkspec::stats
