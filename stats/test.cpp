#include "stats/test.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace qkspec::stats {

double extremity(double deviation, Alternative alternative) {
  if (alternative == Alternative::TwoSided) return std::abs(deviation);
  return alternative == Alternative::Greater ? deviation : -deviation;
}

void require_sample(const char* function, const char* argument, Sample sample, std::size_t least,
                    Infinities infinities) {
  const auto refuse = [&](const std::string& problem) {
    throw std::invalid_argument(std::string(function) + ": " + argument + " " + problem);
  };
  if (sample.size() < least) refuse("needs at least " + std::to_string(least) + " values");
  const auto bad = std::find_if(sample.begin(), sample.end(), [&](double value) {
    return infinities == Infinities::Allowed ? std::isnan(value) : !std::isfinite(value);
  });
  if (bad != sample.end()) refuse(std::isnan(*bad) ? "holds NaN" : "holds an infinite value");
}

}  // namespace qkspec::stats
