#include "qk/train/recipe.hpp"

#include <algorithm>
#include <cmath>

#include "qk/options/settings.hpp"
#include "qk/support/error.hpp"

namespace qkspec::train {
namespace {

constexpr double kTextRate = 2e-3;

Settings adjustable(Recipe& recipe) {
  return settings_of(recipe.variant) + settings_of(recipe.shape);
}

// Each setting that is not at its default, as `before`, its option's name, `between`, its value.
std::string changes(Recipe recipe, std::string_view before, std::string_view between) {
  Recipe defaults = defaults_for(recipe);
  if (recipe.variant == defaults.variant && recipe.shape == defaults.shape) return "";
  std::string text;
  for (const auto& [name, word] : stated(adjustable(recipe), adjustable(defaults)))
    text += fmt::format("{}{}{}{}", before, name, between, word);
  return text;
}

double parse_rotary(const std::string& word, const std::string& subject) {
  constexpr double kPairs = kHeadWidth / 2.0;
  const double share = parse_number(word, subject, 0, 1);
  if (share * kPairs != std::floor(share * kPairs)) {
    fail("{} is '{}', but a head rotates in 16 pairs; give a multiple of 0.0625, such as 0.25",
         subject, word);
  }
  return share;
}

Settings arm_settings(Recipe& recipe) {
  return Settings{{"positions", "", "", field::choice(recipe.positions, kPositions)},
                  {"penalty", "", "", field::choice(recipe.arm, kArms)}} +
         adjustable(recipe);
}

}  // namespace

Recipe any_text_recipe() {
  return {.positions = Positions::Rope,
          .variant = {.rate = kTextRate},
          .shape = kTextShape,
          .text = Text{}};
}

Recipe text_recipe(Positions positions, Arm arm) {
  Recipe recipe = any_text_recipe();
  recipe.positions = positions;
  recipe.arm = arm;
  recipe.text = {"go.txt", "53c8ebe0b15f453fd28be52a6c7d65f8c84d782e047ccd955464b643d220ed8f",
                 "ef864b58cd52a68de02a6904784e468d7a5fdaf59b1f38cbb74818c41d022132"};
  return recipe;
}

Recipe defaults_for(const Recipe& recipe) { return recipe.text ? any_text_recipe() : Recipe{}; }

Recipe canonical(Recipe recipe) {
  const Recipe usual = defaults_for(recipe);
  if (!has_penalty(recipe.arm)) {
    recipe.variant.weight = usual.variant.weight;
    recipe.variant.denominator = usual.variant.denominator;
  }
  if (recipe.positions == Positions::Rope && recipe.shape.rotary == 0)
    recipe.positions = Positions::None;
  if (recipe.positions != Positions::Rope) recipe.shape.rotary = usual.shape.rotary;
  return recipe;
}

Settings settings_of(Variant& variant) {
  return {
      {"streams", "WHOSE",
       "own, or paper to draw the same starting weights and batches as the paper's code",
       field::choice(variant.streams, kStreams)},
      {"weight", "X", "the penalty is multiplied by X, and added to the loss",
       field::number(variant.weight, 0, 1e6)},
      {"rate", "X", "the learning rate, after the warm-up", field::number(variant.rate, 1e-9, 100)},
      {"denominator", "HOW",
       "the penalty is a ratio: constant leaves its denominator out of the gradient, as the paper does, and live includes it",
       field::choice(variant.denominator, kDenominators)},
      {"qk-bias", "on|off", "off keeps the biases of queries and keys at 0",
       field::choice(variant.qk_bias, kQkBiases)}};
}

Settings settings_of(Shape& shape) {
  return {
      {"layers", "N", "the number of layers", field::count(shape.layers, 1, 256)},
      {"heads", "N", "the heads in a layer; the model's width is 32 times this",
       field::count(shape.heads, 1, 256)},
      {"context", "N", "the tokens in a sequence", field::count(shape.context, 16, kMaxContext)},
      {"batch", "N", "the sequences in a step", field::count(shape.batch, 1, 65'536)},
      {"vocabulary", "N|FILE", "the number of different tokens, or a SentencePiece model to use",
       field::count(shape.vocabulary, 2, kMaxVocabulary)},
      {"rotary", "SHARE", "the share of each head that rotates under rope; 0 is --positions none",
       field::custom(shape.rotary, parse_rotary, field::number_word, Field::Kind::Number)}};
}

Words arm_options() {
  Recipe any;
  Words names{"text"};
  for (const Setting& setting : arm_settings(any)) names.push_back(setting.name);
  return names;
}

std::optional<std::string> value_of(Recipe recipe, std::string_view option) {
  if (option == "text") return recipe.text ? std::optional(recipe.text->name) : std::nullopt;
  if (option == "rotary" && recipe.positions == Positions::None) return "0";
  if (option == "rotary" && recipe.positions != Positions::Rope) return std::nullopt;
  if ((option == "weight" || option == "denominator") && !has_penalty(recipe.arm))
    return std::nullopt;
  Settings settings = arm_settings(recipe);
  return named(settings, option).field.words().at(0);
}

Words differences(const Recipe& first, const Recipe& second) {
  const Text first_text = first.text.value_or(Text{});
  const Text second_text = second.text.value_or(Text{});
  const bool same_text = first_text.digest == second_text.digest;
  Words names = arm_options();
  std::erase_if(names, [&](const std::string& option) {
    if (option == "text") return same_text;
    if (option == "vocabulary" && same_text && first_text != second_text) return false;
    const auto one = value_of(first, option);
    const auto other = value_of(second, option);
    return !one || !other || one == other;
  });
  return names;
}

std::string identity_of(const Recipe& recipe) {
  const std::string text = recipe.text
                               ? fmt::format(" --text <SHA-256 {:.16}, vocabulary {:.16}>",
                                             recipe.text->digest, recipe.text->vocabulary_digest)
                               : "";
  return fmt::format("--positions {} --penalty {} --seed {}{}{}", kPositions.of(recipe.positions),
                     kArms.of(recipe.arm), recipe.seed, changes(recipe, " --", " "), text);
}

std::string arm_name(const Recipe& recipe) {
  return fmt::format("{} {}{}{}", kPositions.of(recipe.positions), kArms.of(recipe.arm),
                     recipe.text ? " text" : "", changes(recipe, " ", "-"));
}

std::string run_name(const Recipe& recipe) {
  return fmt::format("{} seed {}", arm_name(recipe), recipe.seed);
}

std::string file_stem(const Recipe& recipe) {
  std::string stem = fmt::format("{} seed{}", arm_name(recipe), recipe.seed);
  std::replace(stem.begin(), stem.end(), ' ', '_');
  return stem;
}

Row label_columns(const Recipe& recipe) {
  return {{"positions", kPositions.of(recipe.positions)},
          {"arm", kArms.of(recipe.arm)},
          {"seed", static_cast<double>(recipe.seed)}};
}

Row setting_columns(Recipe recipe) {
  Row row = cells_of(settings_of(recipe.variant));
  if (recipe.text) {
    row.insert(row.end(), {{"text", recipe.text->name},
                           {"text_sha256", recipe.text->digest},
                           {"vocabulary_sha256", recipe.text->vocabulary_digest}});
  }
  if (recipe.positions == Positions::None) recipe.shape.rotary = 0;
  if (recipe.text || recipe.shape != kPaperShape)
    std::ranges::copy(cells_of(settings_of(recipe.shape)), std::back_inserter(row));
  return row;
}

Recipe recipe_of(const Table& table, std::size_t row) {
  const auto cell = [&](const char* column) {
    return table.has(column) ? table.text(column, row) : "";
  };
  const bool on_text = schema::is_on_text(table, row);
  Recipe recipe = on_text ? any_text_recipe() : Recipe{};
  if (on_text) recipe.text = {cell("text"), cell("text_sha256"), cell("vocabulary_sha256")};

  const double seed = table.numbers("seed")[row];
  if (!(seed >= 0 && seed <= UINT32_MAX && seed == std::floor(seed)))
    fail("{}: column 'seed' in data row {} is not a seed; make it a whole number", table.source,
         row + 1);
  recipe.seed = static_cast<std::uint64_t>(seed);
  const Settings labels{{"positions", "", "", field::choice(recipe.positions, kPositions)},
                        {"arm", "", "", field::choice(recipe.arm, kArms)}};
  for (const Setting& label : labels) {
    if (table.text(label.name, row).empty())
      fail("{}: column '{}' in data row {} is empty; fill it in", table.source, label.name,
           row + 1);
  }
  read_cells(labels + adjustable(recipe), table, row);
  return canonical(recipe);
}

}  // namespace qkspec::train
