// Rounding, and the copies that it disguises.
#include <algorithm>
#include <cmath>
#include <set>

#include "bench/evidence/admission.hpp"
#include "qk/support/contains.hpp"

namespace qkspec::bench {
namespace {

constexpr int kFewDecimals = 4;
// Two models, or two seeds, differ somewhere by far more than this.
constexpr double kLeastDifference = 1e-3;

// Up to one more than kFewDecimals.
int decimals_of(double value) {
  int decimals = 0;
  for (; decimals <= kFewDecimals && std::abs(value - std::round(value)) > 1e-12 * std::abs(value);
       ++decimals)
    value *= 10;
  return decimals;
}

// Whether they differ by no more than the rounding of the coarser.
bool are_alike(double a, double b) {
  const double unit = std::pow(10.0, -std::min(decimals_of(a), decimals_of(b)));
  return (std::isnan(a) && std::isnan(b)) ||
         std::abs(a - b) < std::max(0.999 * unit, kLeastDifference);
}

// Collects pairs of values, while they are alike.
class Likeness {
 public:
  bool add(double a, double b) {
    if (decimals_of(a) > 0 && decimals_of(b) > 0) values_.insert(a);
    return are_alike(a, b);
  }
  // A few values, or whole numbers, can agree by chance.
  [[nodiscard]] bool beyond_chance() const { return values_.size() > 3; }

 private:
  std::set<double> values_;
};

// The measures that rules hold against thresholds, or rank.
bool is_judged(const std::string& column) {
  const auto begins = [&](const char* name) { return column.starts_with(name); };
  return contains(column::kEffects, column) ||
         (!column.ends_with("_percentile") &&
          std::ranges::any_of(
              std::array{column::kCePred, column::kIclScore, column::kPenalty, column::kPrev,
                         column::kIndBest, column::kDHead, column::kDirFrac, column::kRopeImagFrac,
                         column::kComposition},
              begins));
}

// The most decimals of any value, if most of those that are not zero have few.
std::optional<int> few_decimals(const std::vector<double>& values) {
  std::ptrdiff_t balance = 0;
  int most = 0;
  for (const double value : values) {
    if (value == 0 || std::isnan(value)) continue;
    const int decimals = decimals_of(value);
    balance += decimals <= kFewDecimals ? 1 : -1;
    if (decimals <= kFewDecimals) most = std::max(most, decimals);
  }
  return balance > 0 ? std::optional(most) : std::nullopt;
}

// Whatever probes were used, and however the heads are numbered.
bool have_same_weights(const Table& a, const Table& b) {
  if (!a.has(column::kDHead) || !b.has(column::kDHead)) return false;
  const auto digits_of = [](const Table& heads) {
    std::set<double> digits;
    for (const double value : heads.numbers(column::kDHead)) {
      if (std::isfinite(value) && decimals_of(value) > kFewDecimals)
        digits.insert(std::round(value * 1e9));
    }
    return digits;
  };
  const std::set<double> others = digits_of(b);
  const auto shared =
      std::ranges::count_if(digits_of(a), [&](double x) { return others.contains(x); });
  return 2 * static_cast<std::size_t>(shared) > a.rows();
}

std::string say_rounded(const Column& column, int decimals) {
  return fmt::format("its {} is rounded to {} decimal{}", column.name, decimals,
                     decimals == 1 ? "" : "s");
}

}  // namespace

bool are_copies(const Table& heads, const Table& other_heads) {
  if (have_same_weights(heads, other_heads)) return true;
  const Table a = schema::sorted_by(heads, {"layer", "head"});
  const Table b = schema::sorted_by(other_heads, {"layer", "head"});
  Likeness likeness;
  for (const char* column : {column::kDHead, column::kPrev}) {
    if (!a.has(column) || !b.has(column)) return false;
    for (std::size_t row = 0; row < std::min(a.rows(), b.rows()); ++row) {
      if (!likeness.add(a.numbers(column)[row], b.numbers(column)[row])) return false;
    }
  }
  return likeness.beyond_chance();
}

LossCurve loss_curve(const Table& run) {
  const char* loss = schema::induction_column(run);
  if (!run.has("step") || !run.has(loss)) return {};
  const std::vector<double>& steps = run.column("step").numbers;
  const std::vector<double>& losses = run.column(loss).numbers;
  LossCurve curve;
  for (std::size_t row = 0; row < std::min(steps.size(), losses.size()); ++row) {
    if (!std::isnan(steps[row])) curve[steps[row]] = losses[row];
  }
  return curve;
}

bool are_copies(const LossCurve& run, const LossCurve& other) {
  Likeness likeness;
  for (const auto& [step, loss] : run) {
    const auto same = other.find(step);
    if (same != other.end() && !likeness.add(loss, same->second)) return false;
  }
  return likeness.beyond_chance();
}

std::optional<std::string> rounding_of(const Table& table) {
  for (const Column& column : table.columns()) {
    const auto decimals = is_judged(column.name) ? few_decimals(column.numbers) : std::nullopt;
    if (decimals) return say_rounded(column, *decimals);
  }
  return std::nullopt;
}

Flaw rounded_copy(const Table& table, const Table& original) {
  for (const Column& column : table.columns()) {
    if (!is_judged(column.name) || !original.has(column.name) || table.rows() != original.rows())
      continue;
    const std::vector<double>& exact = original.column(column.name).numbers;
    const auto decimals = few_decimals(column.numbers);
    const auto rounds_to = [&](double from, double to) {
      return (std::isnan(from) && std::isnan(to)) ||
             std::abs(from - to) <= 0.501 * std::pow(10.0, -*decimals);
    };
    if (decimals && !few_decimals(exact) && std::ranges::equal(exact, column.numbers, rounds_to))
      return fmt::format("{}, and {} has the same values in full", say_rounded(column, *decimals),
                         original.source);
  }
  return {};
}

}  // namespace qkspec::bench
