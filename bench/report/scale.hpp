// From an axis's values to a plot's coordinates.
#pragma once

#include "bench/harness/chart.hpp"

namespace qkspec::bench {

class Scale {
 public:
  /// Covers the values that it can show. With `cells`, they are whole numbers that each get a slot.
  Scale(const Axis& axis, std::vector<double> values, bool cells);

  /// Places the lowest value at `from`, and the highest at `to`.
  void span(double from, double to);
  /// NaN if the value has no place.
  [[nodiscard]] double operator()(double value) const;
  /// Whether it counts slots, which on a y axis run downwards.
  [[nodiscard]] bool slotted() const { return slotted_; }

  std::vector<std::pair<double, std::string>> ticks;

 private:
  bool logarithmic_;
  bool slotted_;
  double low_ = 0;
  double high_ = 1;
  double from_ = 0;
  double to_ = 1;
};

}  // namespace qkspec::bench
