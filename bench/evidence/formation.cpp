#include "bench/evidence/formation.hpp"

#include <algorithm>
#include <cmath>

namespace qkspec::bench {

std::vector<double> Formation::steps() const {
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(), &Point::step);
  return values;
}

std::vector<double> Formation::ranked() const {
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(),
                         [](const Point& run) { return run.formed ? run.step : HUGE_VAL; });
  return values;
}

std::size_t Formation::unformed() const { return std::ranges::count(runs, false, &Point::formed); }

double Formation::typical_step() const {
  double sum = 0;
  for (const Point& run : runs) sum += std::log(run.step);
  return std::exp(sum / static_cast<double>(runs.size()));
}

void Formations::add(const Recipe& run, double step, bool formed) {
  auto found = std::ranges::find(*this, with_seed(run, 0), &Formation::arm);
  if (found == end()) found = insert(found, {with_seed(run, 0)});
  found->runs.push_back({run.seed, step, formed});
}

Formation Formations::of(const Recipe& arm) const {
  const auto found = std::ranges::find(*this, arm, &Formation::arm);
  return found == end() ? Formation{arm} : *found;
}

Formations formations_of(const std::vector<Run>& runs,
                         const std::optional<schema::FormationRule>& rule) {
  Formations arms;
  for (const Run& run : runs) {
    const auto step = rule ? rule->step(*run.table) : schema::formation_step(*run.table);
    arms.add(run.recipe, step.value_or(run.last_step()), step.has_value());
  }
  return arms;
}

stats::Interval Ratio::shown() const {
  if (!may_be_larger && !may_be_smaller) return interval();
  return {interval().estimate, kMissing, kMissing, ""};
}

std::string Ratio::words() const {
  const double estimate = interval().estimate;
  if (may_be_smaller || std::isnan(estimate)) return "by an unknown factor";
  return may_be_larger ? fmt::format("at least {:.1f}×", std::floor(10 * estimate) / 10)
                       : fmt::format("{:.1f}×", estimate);
}

Ratio ratio_of(const Formation& slow, const Formation& free) {
  return {slow.summary(), free.summary(), slow.unformed() > 0, free.unformed() > 0};
}

}  // namespace qkspec::bench
