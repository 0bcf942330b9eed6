#include "stats/correlation.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "stats/describe.hpp"
#include "stats/draws.hpp"
#include "stats/normality.hpp"
#include "stats/rounding.hpp"

namespace qkspec::stats {
namespace {

using Vector = std::vector<double>;
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
// A residual this much shorter than its variable is rounding error.
constexpr double kExplained = 1e-11;

double dot(const Vector& a, const Vector& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

// A variable's residual at length 1, which is empty if nothing is left; and how much of that
// length could be the rounding of its values.
struct Direction {
  Vector unit{};
  double noise = 0;
};

// On an intercept and an orthonormal basis.
Direction unit_residual(Sample variable, const std::vector<Direction>& basis) {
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
  double noise = std::numeric_limits<double>::epsilon() * std::sqrt(residual.size());
  for (const auto& [axis, axis_noise] : basis) {
    const double overlap = dot(residual, axis);
    for (std::size_t i = 0; i < residual.size(); ++i) residual[i] -= overlap * axis[i];
    noise += std::abs(overlap) * axis_noise;
  }
  const double length = std::sqrt(dot(residual, residual));
  if (length <= kExplained * before || (!basis.empty() && length <= noise)) return {};
  for (double& value : residual) value *= 1 / length;
  return {residual, noise / length};
}

struct Coefficient {
  double value;
  std::vector<Direction> basis;  // of the independent controls
  Partial kind;
  Vector a{};  // what was correlated
  Vector b{};
  Vector unranked_b{};  // for Partial::ResidualRanks
};

Coefficient correlate(const char* function, Sample x, Sample y, const std::vector<Sample>& controls,
                      Partial kind) {
  const auto residual = [&](const char* argument, Sample variable,
                            const std::vector<Direction>& basis) {
    const bool ranked = kind == Partial::RankResiduals;
    require_sample(function, argument, variable, controls.size() + 3,
                   ranked ? Infinities::Allowed : Infinities::Refused);
    if (variable.size() != x.size()) {
      throw std::invalid_argument(std::string(function) + ": " + argument +
                                  " must be as long as x");
    }
    return ranked ? unit_residual(ranks(join_near_ties(variable)), basis)
                  : unit_residual(variable, basis);
  };
  std::vector<Direction> basis;
  for (const Sample control : controls) {
    Direction axis = residual("a control", control, basis);
    if (!axis.unit.empty()) basis.push_back(std::move(axis));
  }
  Vector a = residual("x", x, basis).unit;
  Vector b = residual("y", y, basis).unit;
  if (a.empty() || b.empty()) return {kNan, std::move(basis), kind};
  Vector unranked_b;
  if (kind == Partial::ResidualRanks) {
    unranked_b = b;
    a = unit_residual(ranks(a), {}).unit;
    b = unit_residual(ranks(b), {}).unit;
  }
  // Dividing by the lengths again makes a perfect correlation exactly ±1.
  const double r = std::clamp(dot(a, b) / std::sqrt(dot(a, a) * dot(b, b)), -1.0, 1.0);
  return {r, std::move(basis), kind, std::move(a), std::move(b), std::move(unranked_b)};
}

// The coefficient, had y's residuals come in this order. The controls explain some of any new
// order by chance, so they are taken out again, as Freedman and Lane proposed. NaN if they explain
// all of it.
double reordered(const Coefficient& coefficient, const Vector& residuals) {
  if (coefficient.kind == Partial::ResidualRanks) {
    const Vector b = unit_residual(residuals, coefficient.basis).unit;
    return b.empty() ? kNan : dot(coefficient.a, unit_residual(ranks(b), {}).unit);
  }
  double left = 1;  // of its squared length; `a` has nothing in common with the controls
  for (const Direction& control : coefficient.basis)
    left -= std::pow(dot(control.unit, residuals), 2);
  return left < kExplained ? kNan : dot(coefficient.a, residuals) / std::sqrt(left);
}

// Tries every order of y's residuals if there are few enough, and else orders drawn at random.
TestResult permute(const Coefficient& coefficient, Alternative alternative,
                   const std::string& name) {
  constexpr std::size_t kMostEnumerated = 10;
  Vector b = coefficient.kind == Partial::ResidualRanks ? coefficient.unranked_b : coefficient.b;
  const double observed = extremity(reordered(coefficient, b), alternative) - 1e-12;
  double total = 0;
  double as_extreme = 0;
  const auto count = [&] {
    ++total;
    as_extreme += extremity(reordered(coefficient, b), alternative) < observed ? 0 : 1;
  };
  TestResult result{coefficient.value, 1, name, std::nullopt};
  const bool partial = !coefficient.basis.empty();
  if (b.size() <= kMostEnumerated) {
    std::ranges::sort(b);
    do {
      count();
    } while (std::ranges::next_permutation(b).found);
    result.method += partial ? ", all permutations of the residuals" : ", exact over all pairings";
  } else {
    const std::size_t draws = affordable_draws((4 + coefficient.basis.size()) * b.size());
    Random random(0);
    for (std::size_t draw = 0; draw <= draws; ++draw, random.shuffle(std::span(b))) count();
    result.p_is_bound = as_extreme == 1;
    result.method += ", " + std::to_string(draws) +
                     (partial ? " random permutations of the residuals" : " random pairings") +
                     ", seed 0" + (result.p_is_bound ? kNoDrawAsExtreme : "");
  }
  result.p = as_extreme / total;
  return result;
}

TestResult t_test(const Coefficient& coefficient, std::size_t n, Alternative alternative,
                  const std::string& name) {
  const double r = coefficient.value;
  const std::size_t degrees = n - 2 - coefficient.basis.size();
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

// The usual distance between neighbours among the distinct values.
double usual_gap(Vector values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  std::adjacent_difference(values.begin(), values.end(), values.begin());
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>((values.size() + 1) / 2);
  std::nth_element(values.begin() + 1, middle, values.end());
  return *middle;
}

// With few distinct ranks the coefficient moves in steps, and a smooth tail omits half of one.
bool is_coarse(const Coefficient& coefficient) {
  const double root = std::sqrt(static_cast<double>(coefficient.a.size()));
  const double step = usual_gap(coefficient.a) * usual_gap(coefficient.b) * root;
  return std::clamp(std::abs(coefficient.value) * root, 1.0, 5.0) * step / 2 > 0.05;
}

// Student's t is exact for Pearson's r of normal values at any n, but only approximates ranks.
TestResult test(const Coefficient& coefficient, std::size_t n, bool ranked, Alternative alternative,
                const std::string& name) {
  constexpr double kFarFromNormal = 50;  // the product of two normal kurtoses is 9
  TestResult result = t_test(coefficient, n, alternative, name);
  if (std::isnan(result.p)) return result;
  const Shape a = shape_of(coefficient.a);
  const Shape b = shape_of(coefficient.b);
  const bool perfect = std::abs(coefficient.value) > 1 - 1e-14;
  // From about 20 untied pairs, t is good but for the far tail.
  const bool central = static_cast<double>(n) >= 6 * a.kurtosis * b.kurtosis &&
                       a.kurtosis * b.kurtosis < 4 && result.p >= 0.005;
  if (!perfect && !(ranked && is_coarse(coefficient)) &&
      (central || is_near_normal(a, b, n, coefficient.value * std::sqrt(n)) ||
       (!ranked && a.kurtosis * b.kurtosis < kFarFromNormal))) {
    // No pairing is rarer than one in n!.
    const double least = ranked ? std::exp(-std::lgamma(static_cast<double>(n + 1))) : 0;
    result.p = std::max(result.p, least);
    bound_underflow(result);
    return result;
  }
  TestResult permuted = permute(coefficient, alternative, name);
  permuted.t_p = result.p;
  return permuted;
}

}  // namespace

TestResult pearson(Sample x, Sample y, Alternative alternative) {
  return test(correlate("pearson", x, y, {}, Partial::Pearson), x.size(), false, alternative,
              "Pearson correlation");
}

TestResult spearman(Sample x, Sample y, Alternative alternative) {
  return test(correlate("spearman", x, y, {}, Partial::RankResiduals), x.size(), true, alternative,
              "Spearman rank correlation");
}

TestResult partial_correlation(Sample x, Sample y, const std::vector<Sample>& controls,
                               Partial kind, Alternative alternative) {
  const char* name = kind == Partial::Pearson         ? "partial Pearson correlation"
                     : kind == Partial::ResidualRanks ? "Spearman correlation of residuals"
                                                      : "partial correlation of ranks";
  return test(correlate("partial_correlation", x, y, controls, kind), x.size(),
              kind != Partial::Pearson, alternative, name);
}

double partial_coefficient(Sample x, Sample y, const std::vector<Sample>& controls, Partial kind) {
  return correlate("partial_coefficient", x, y, controls, kind).value;
}

}  // namespace qkspec::stats
