#include "stats/rounding.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <string>

namespace qkspec::stats {
namespace {

constexpr double kSameDigits = 1e-11;
constexpr double kIsolated = 1e-9;
constexpr double kFewRoundings = 8;

// digits × 10^last, by the shortest decimal that reads back as the value. It is under 10^top.
struct Decimal {
  std::int64_t digits = 0;
  int last = 0;
  int top = 0;
};

Decimal to_decimal(double value) {
  std::array<char, 32> text{};
  std::to_chars(text.data(), &text.back(), std::abs(value), std::chars_format::scientific);
  Decimal decimal;
  const char* at = text.data();
  for (; *at != 'e'; ++at) {
    if (*at == '.') continue;
    decimal.digits = 10 * decimal.digits + (*at - '0');
    --decimal.last;
  }
  decimal.top = static_cast<int>(std::strtol(at + 1, nullptr, 10)) + 1;
  return {value < 0 ? -decimal.digits : decimal.digits, decimal.last + decimal.top, decimal.top};
}

int digits_of(double value) {
  const Decimal decimal = to_decimal(value);
  return decimal.top - decimal.last;
}

bool looks_computed(double value) { return value != std::floor(value) && digits_of(value) >= 15; }

// When nearly equal numbers cancel, a few units of their last binary place are left.
bool is_left_by_cancellation(double value) {
  if (value == 0 || std::abs(value) > kSameDigits) return false;
  int exponent = 0;
  const double units = 16 * std::frexp(value, &exponent);
  return std::abs(units - std::round(units)) < 1e-12 && looks_computed(value);
}

void clear_cancellations(std::vector<double>& values) {
  double least = HUGE_VAL;
  for (const double value : values) {
    if (value != 0 && !is_left_by_cancellation(value)) least = std::min(least, std::abs(value));
  }
  if (std::isinf(least)) return;
  for (double& value : values) {
    if (std::abs(value) <= kIsolated * least) value = 0;
  }
}

double last_place(double value) { return std::abs(value) - std::nextafter(std::abs(value), 0.0); }

// The worth of a computed value's lowest binary 1, and otherwise 0. A difference has no places
// below the last of its operands, so this shows how coarsely those were rounded.
double grain_of(double value) {
  if (!std::isfinite(value) || !looks_computed(value)) return 0;
  int exponent = 0;
  const auto places = static_cast<std::uint64_t>(0x1p53 * std::frexp(std::abs(value), &exponent));
  return std::ldexp(1.0, exponent - 53 + std::countr_zero(places));
}

// The median grain of the computed values, among about a thousand that are evenly spread.
double usual_grain(Sample values) {
  std::vector<double> grains;
  for (std::size_t i = 0; i < values.size(); i += 1 + values.size() / 1000) {
    if (const double grain = grain_of(values[i]); grain > 0) grains.push_back(grain);
  }
  std::ranges::sort(grains);
  return grains.empty() ? 0 : grains[(grains.size() - 1) / 2];
}

// How far rounding can have moved close neighbours apart. One value may end in zeros by chance, so
// they count as differences of larger numbers only if the sample's usual grain is coarse too.
double reach_of_rounding(Sample run, double usual) {
  const double own = std::max(last_place(run[0]), last_place(run.back()));
  if (usual < 4 * own) return 3 * own;
  for (const double value : run) usual = std::max(usual, grain_of(value));
  return kFewRoundings * usual;
}

// `run` holds close neighbours in rising order, and `gap` is their distance from any other value.
bool is_one_value(Sample run, double gap, double reach) {
  const double widest = std::min(reach, kIsolated * std::min(gap, std::abs(run[0])));
  const auto typed = std::ranges::count_if(run, std::not_fn(looks_computed));
  return run.back() - run[0] <= widest && typed < 2;
}

}  // namespace

std::vector<double> join_near_ties(Sample sample, Sample operands) {
  std::vector<double> values(sample.begin(), sample.end());
  clear_cancellations(values);
  std::vector<double> distinct = values;
  std::erase_if(distinct, [](double value) { return !std::isfinite(value); });
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  const auto gap_before = [&](std::size_t i) {
    return i == 0 || i == distinct.size() ? HUGE_VAL : distinct[i] - distinct[i - 1];
  };
  const double usual = usual_grain(distinct);
  double of_operands = usual_grain(operands);
  for (const double operand : operands) {
    if (std::isfinite(operand)) of_operands = std::max(of_operands, last_place(operand));
  }
  std::vector<std::pair<double, double>> changes;  // from, to
  for (std::size_t first = 0, end = 1; first < distinct.size(); first = end++) {
    while (gap_before(end) <= kSameDigits * std::abs(distinct[first])) ++end;
    const Sample run = Sample(distinct).subspan(first, end - first);
    if (run.size() < 2) continue;
    const double reach = std::max(reach_of_rounding(run, usual), kFewRoundings * of_operands);
    if (!is_one_value(run, std::min(gap_before(first), gap_before(end)), reach)) continue;
    const double shortest = std::ranges::min(run, {}, digits_of);
    for (const double value : run) changes.emplace_back(value, shortest);
  }
  for (double& value : values) {
    const auto change = std::ranges::lower_bound(changes, std::pair(value, -HUGE_VAL));
    if (change != changes.end() && change->first == value) value = change->second;
  }
  return values;
}

double decimal_difference(double a, double b) {
  if (a == b) return 0;
  if (!std::isfinite(a - b) || a == 0 || b == 0) return a - b;
  Decimal x = to_decimal(a);
  Decimal y = to_decimal(b);
  const int last = std::min(x.last, y.last);
  if (std::max(x.top, y.top) - last > 18) return a - b;  // too far apart to cancel
  for (; x.last > last; --x.last) x.digits *= 10;
  for (; y.last > last; --y.last) y.digits *= 10;
  const std::string text = std::to_string(x.digits - y.digits) + 'e' + std::to_string(last);
  return std::strtod(text.c_str(), nullptr);
}

std::vector<Whole> to_wholes(Sample values, int spare) {
  std::vector<Decimal> decimals(values.size());
  std::ranges::transform(values, decimals.begin(), to_decimal);
  std::map<int, int> tops;  // by last place
  for (const Decimal& decimal : decimals) {
    if (decimal.digits == 0) continue;
    int& top = tops.try_emplace(decimal.last, decimal.top).first->second;
    top = std::max(top, decimal.top);
  }
  std::map<int, int> places;
  int width = 0;
  int cut = tops.empty() ? 0 : tops.begin()->first;
  for (const auto& [last, top] : tops) {
    cut += std::max(last - cut - (width + spare), 0);
    places[last] = last - cut;
    width = std::max(width, top - cut);
  }
  const int dropped = std::max(width + spare - 37, 0);
  std::vector<Whole> wholes;
  wholes.reserve(decimals.size());
  for (const Decimal& decimal : decimals) {
    Whole& whole = wholes.emplace_back(decimal.digits);
    for (int place = places[decimal.last]; place > dropped; --place) whole *= 10;
    for (int place = places[decimal.last]; place < dropped && whole != 0; ++place) whole /= 10;
  }
  return wholes;
}

Whole rounding_of_sums(std::vector<Whole> values, std::size_t terms) {
  std::ranges::sort(values);
  const Whole largest = std::max(magnitude(values.front()), magnitude(values.back()));
  values.erase(std::unique(values.begin(), values.end()), values.end());
  if (values.size() < 2) return 0;
  std::adjacent_difference(values.begin(), values.end(), values.begin());
  std::sort(values.begin() + 1, values.end());
  return std::min(largest * static_cast<Whole>(terms) >> 36, values[values.size() / 2] >> 30);
}

}  // namespace qkspec::stats
