#include "qk/train/recipe.hpp"

#include <algorithm>
#include <cmath>

#include "qk/support/lower_case.hpp"

namespace qkspec::train {
namespace {

// Each setting that is not at its default, as `before`, its option's name, `between`, its value.
std::string changes(const Variant& variant, std::string_view before, std::string_view between) {
  const Row given = columns_of(variant);
  const Row defaults = columns_of({});
  std::string text;
  for (std::size_t i = 0; i < given.size(); ++i) {
    auto [name, cell] = given[i];
    if (cell == defaults[i].second) continue;
    std::replace(name.begin(), name.end(), '_', '-');
    const double* number = std::get_if<double>(&cell);
    text += fmt::format("{}{}{}{}", before, name, between,
                        number == nullptr ? std::get<std::string>(cell) : format_number(*number));
  }
  return text;
}

}  // namespace

std::string options_of(const Recipe& recipe) {
  return fmt::format("--positions {} --penalty {} --seed {}{}", kPositions.of(recipe.positions),
                     kArms.of(recipe.arm), recipe.seed, changes(recipe.variant, " --", " "));
}

std::string arm_name(const Recipe& recipe) {
  return fmt::format("{} {}{}", kPositions.of(recipe.positions), kArms.of(recipe.arm),
                     changes(recipe.variant, " ", "-"));
}

std::string run_name(const Recipe& recipe) {
  return fmt::format("{} seed {}", arm_name(recipe), recipe.seed);
}

std::string file_stem(const Recipe& recipe) {
  std::string stem = fmt::format("{} seed{}", arm_name(recipe), recipe.seed);
  std::replace(stem.begin(), stem.end(), ' ', '_');
  return stem;
}

Row columns_of(const Variant& variant) {
  return {{"streams", kStreams.of(variant.streams)},
          {"weight", variant.weight},
          {"rate", variant.rate},
          {"denominator", kDenominators.of(variant.denominator)},
          {"qk_bias", kQkBiases.of(variant.qk_bias)}};
}

Recipe recipe_of(const Table& table, std::size_t row) {
  const auto given = [&](const char* column) {
    return table.has(column) && !table.text(column, row).empty();
  };
  const auto label = [&](const char* column, const auto& names) {
    const std::string text = table.text(column, row);
    try {
      return names.parse(lower_case(text));
    } catch (const std::runtime_error& error) {
      fail("{}: column '{}' in data row {}: {}", table.source, column, row + 1, error.what());
    }
  };
  const double seed = table.numbers("seed")[row];
  if (!(seed >= 0 && seed <= UINT32_MAX && seed == std::floor(seed)))
    fail("{}: column 'seed' in data row {} is not a seed; make it a whole number", table.source,
         row + 1);
  Recipe recipe{label("positions", kPositions), label("arm", kArms),
                static_cast<std::uint64_t>(seed)};
  Variant& variant = recipe.variant;
  if (given("streams")) variant.streams = label("streams", kStreams);
  if (given("rate")) variant.rate = table.numbers("rate")[row];
  if (given("qk_bias")) variant.qk_bias = label("qk_bias", kQkBiases);
  if (!has_penalty(recipe.arm)) return recipe;
  if (given("weight")) variant.weight = table.numbers("weight")[row];
  if (given("denominator")) variant.denominator = label("denominator", kDenominators);
  return recipe;
}

}  // namespace qkspec::train
