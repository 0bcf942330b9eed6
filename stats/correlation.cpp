#include "stats/correlation.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "stats/describe.hpp"

namespace qkspec::stats {
namespace {

using Vector = std::vector<double>;
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
// A residual this much shorter than its variable is rounding error.
constexpr double kExplained = 1e-11;

double dot(const Vector& a, const Vector& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

// The residual on an intercept and an orthonormal basis, at length 1; empty if nothing is left.
Vector unit_residual(Sample variable, const std::vector<Vector>& basis) {
  double largest = 0;
  for (const double value : variable) largest = std::max(largest, std::abs(value));
  // Scaling by a power of two keeps squares in range, and starting from the first value makes a
  // constant exactly zero.
  const double scale = std::scalbn(1.0, -std::max(std::ilogb(largest), -1000));
  Vector residual(variable.size());
  for (std::size_t i = 0; i < residual.size(); ++i)
    residual[i] = variable[i] * scale - variable[0] * scale;
  const double centre = mean(residual);
  for (double& value : residual) value -= centre;
  const double before = std::sqrt(dot(residual, residual));
  for (const Vector& axis : basis) {
    const double overlap = dot(residual, axis);
    for (std::size_t i = 0; i < residual.size(); ++i) residual[i] -= overlap * axis[i];
  }
  const double length = basis.empty() ? before : std::sqrt(dot(residual, residual));
  if (length <= kExplained * before) return {};
  for (double& value : residual) value *= 1 / length;
  return residual;
}

struct Coefficient {
  double value;
  std::size_t independent_controls;
};

Coefficient correlate(const char* function, Sample x, Sample y, const std::vector<Sample>& controls,
                      Partial kind) {
  const auto residual = [&](const char* argument, Sample variable,
                            const std::vector<Vector>& basis) {
    const bool ranked = kind == Partial::RankResiduals;
    require_sample(function, argument, variable, controls.size() + 3,
                   ranked ? Infinities::Allowed : Infinities::Refused);
    if (variable.size() != x.size()) {
      throw std::invalid_argument(std::string(function) + ": " + argument +
                                  " must be as long as x");
    }
    return ranked ? unit_residual(ranks(variable), basis) : unit_residual(variable, basis);
  };
  std::vector<Vector> basis;
  for (const Sample control : controls) {
    Vector axis = residual("a control", control, basis);
    if (!axis.empty()) basis.push_back(std::move(axis));
  }
  Vector a = residual("x", x, basis);
  Vector b = residual("y", y, basis);
  if (a.empty() || b.empty()) return {kNan, basis.size()};
  if (kind == Partial::ResidualRanks) {
    a = unit_residual(ranks(a), {});
    b = unit_residual(ranks(b), {});
  }
  // Dividing by the lengths again makes a perfect correlation exactly ±1.
  return {std::clamp(dot(a, b) / std::sqrt(dot(a, a) * dot(b, b)), -1.0, 1.0), basis.size()};
}

TestResult t_test(Coefficient coefficient, std::size_t n, Alternative alternative,
                  const std::string& name) {
  const double r = coefficient.value;
  const std::size_t degrees = n - 2 - coefficient.independent_controls;
  TestResult result{
      r, kNan, name + ", t approximation with " + std::to_string(degrees) + " degrees of freedom",
      std::nullopt};
  if (std::isnan(r)) return result;
  const double t =
      extremity(r, alternative) * std::sqrt(static_cast<double>(degrees) / ((1 - r) * (1 + r)));
  const double tail = cdf(complement(boost::math::students_t(static_cast<double>(degrees)), t));
  result.p = alternative == Alternative::TwoSided ? 2 * tail : tail;
  return result;
}

}  // namespace

TestResult pearson(Sample x, Sample y, Alternative alternative) {
  return t_test(correlate("pearson", x, y, {}, Partial::Pearson), x.size(), alternative,
                "Pearson correlation");
}

TestResult spearman(Sample x, Sample y, Alternative alternative) {
  return t_test(correlate("spearman", x, y, {}, Partial::RankResiduals), x.size(), alternative,
                "Spearman rank correlation");
}

TestResult partial_correlation(Sample x, Sample y, const std::vector<Sample>& controls,
                               Partial kind, Alternative alternative) {
  const char* name = kind == Partial::Pearson         ? "partial Pearson correlation"
                     : kind == Partial::ResidualRanks ? "Spearman correlation of residuals"
                                                      : "partial correlation of ranks";
  return t_test(correlate("partial_correlation", x, y, controls, kind), x.size(), alternative,
                name);
}

double partial_coefficient(Sample x, Sample y, const std::vector<Sample>& controls, Partial kind) {
  return correlate("partial_coefficient", x, y, controls, kind).value;
}

}  // namespace qkspec::stats
