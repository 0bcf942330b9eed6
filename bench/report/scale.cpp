#include "bench/report/scale.hpp"

#include <algorithm>
#include <cmath>

namespace qkspec::bench {
namespace {

constexpr double kMostTicks = 7;

// 1, 2 or 5 times a power of ten.
double round_step(double range) {
  const double power = std::pow(10, std::floor(std::log10(range / kMostTicks)));
  for (const double factor : {1, 2, 5}) {
    if (range / (factor * power) <= kMostTicks) return factor * power;
  }
  return 10 * power;
}

}  // namespace

Scale::Scale(const Axis& axis, std::vector<double> values, bool cells)
    : logarithmic_(axis.logarithmic), slotted_(cells || !axis.categories.empty()) {
  std::vector<double> shown;
  values.insert(values.end(), axis.covers.begin(), axis.covers.end());
  for (const double value : values) {
    const double place = logarithmic_ ? std::log10(value) : value;
    if (std::abs(place) < 1e100) shown.push_back(place);
  }
  if (!axis.categories.empty()) shown = {0, static_cast<double>(axis.categories.size() - 1)};
  if (!shown.empty()) {
    low_ = std::ranges::min(shown);
    high_ = std::ranges::max(shown);
  }
  const bool flat = high_ - low_ <= 1e-9 * std::max(1e-9, std::abs(high_));
  const double margin = slotted_ ? 0.5
                        : flat   ? std::max(1.0, std::abs(high_)) / 2
                                 : 0.04 * (high_ - low_);
  low_ -= margin;
  high_ += margin;
  for (const std::string& name : axis.categories) ticks.emplace_back(ticks.size(), name);
  if (!axis.ticks.empty()) ticks = axis.ticks;
  if (!ticks.empty()) return;
  const double step =
      std::max(round_step(high_ - low_), slotted_ || logarithmic_ || axis.whole ? 1.0 : 0.0);
  for (int i = 0; i <= kMostTicks; ++i) {
    const double place = (std::ceil(low_ / step) + i) * step;
    const double value = logarithmic_ ? std::pow(10, place) : place + 0.0;  // never −0
    if (place <= high_) ticks.emplace_back(value, fmt::format("{:g}", value));
  }
}

void Scale::span(double from, double to) {
  from_ = from;
  to_ = to;
}

double Scale::operator()(double value) const {
  const double share = ((logarithmic_ ? std::log10(value) : value) - low_) / (high_ - low_);
  return std::abs(share) < 1e6 ? from_ + share * (to_ - from_) : std::nan("");
}

}  // namespace qkspec::bench
