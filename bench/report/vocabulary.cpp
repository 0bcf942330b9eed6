// The words, colours and scales that stand for a column or an arm in every chart.
#include <algorithm>
#include <array>

#include "bench/report/charts.hpp"

namespace qkspec::bench {

using column::find_measure;
using column::Measure;

std::string describe_column(const std::string& column) {
  const Measure* measure = find_measure(column);
  return measure != nullptr ? fmt::format("{} ({})", measure->unit, column) : column;
}

Axis axis_of(const std::string& column) {
  Axis axis{describe_column(column)};
  if (column.ends_with(column::kLoss))
    return axis;  // on text it is never near 0, and small gaps matter
  if (const Measure* measure = find_measure(column)) axis.covers = {measure->from, measure->to};
  return axis;
}

Shading shading_of(const std::string& column) {
  const Measure* measure = find_measure(column);
  if (measure == nullptr) return {};
  return {measure->neutral, measure->to - measure->neutral, measure->from < measure->neutral};
}

Style style_of(Positions positions) {
  return std::array{kWithLearned, kWithRope, kWithAlibi}.at(static_cast<std::size_t>(positions));
}

Style style_of(const Recipe& arm) {
  if (arm.arm == train::Arm::Free) return style_of(arm.positions);
  if (arm.variant.denominator == train::Denominator::Live) return kControl;
  if (arm.arm == train::Arm::Sym) return kKeptSymmetric;
  return arm.arm == train::Arm::Imag ? kWithoutPhase : kControl;
}

Style nth_style(std::size_t n) {
  return std::array{kMeasured, kMeasuredLight, kMeasuredDark}[n % 3];
}

}  // namespace qkspec::bench
