#include "qk/schema/formation.hpp"

#include <fmt/format.h>

#include <cmath>

namespace qkspec::schema {

bool Condition::holds(double value) const {
  return std::array{value<level, value <= level, value> level, value >= level}.at(
      static_cast<std::size_t>(comparison));
}

std::string Condition::describe() const {
  constexpr std::array kSigns{"<", "≤", ">", "≥"};
  return fmt::format("{} {} {:.4g}", name, kSigns.at(static_cast<std::size_t>(comparison)), level);
}

std::optional<double> FormationRule::step(const Table& run) const {
  const Condition second = also.value_or(condition);
  const std::vector<double>& steps = run.numbers("step");
  const std::vector<double>& values = run.numbers(condition.name);
  const std::vector<double>& second_values = run.numbers(second.name);
  for (std::size_t row = 0; row < steps.size(); ++row) {
    if (condition.holds(values[row]) && second.holds(second_values[row]) &&
        std::fmod(steps[row], static_cast<double>(interval)) == 0)
      return steps[row];
  }
  return std::nullopt;
}

std::optional<double> formation_step(const Table& run, std::optional<std::size_t> symbols) {
  if (is_on_text(run)) return kTextFormation.step(run);
  auto count = static_cast<double>(symbols.value_or(kPaperSymbols));
  if (!symbols && run.has("vocabulary") && run.rows() > 0 && run.numbers("vocabulary")[0] >= 1)
    count = run.numbers("vocabulary")[0];
  return loss_below(kFormationLoss + std::log(count / kPaperSymbols) / 2).step(run);
}

void fill_unformed_steps(Table& table) {
  if (!table.has("formation_step") || !table.has("last_step")) return;
  std::vector<double> steps = table.numbers("formation_step");
  const std::vector<double>& last = table.numbers("last_step");
  for (std::size_t row = 0; row < steps.size(); ++row) {
    if (std::isnan(steps[row]) && !std::isnan(last[row])) steps[row] = HUGE_VAL;
  }
  table.set("formation_step", steps);
}

}  // namespace qkspec::schema
