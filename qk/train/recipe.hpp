// All that decides the course of a training run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "qk/schema/tables.hpp"
#include "qk/support/names.hpp"
#include "qk/support/positions.hpp"
#include "qk/train/shape.hpp"

namespace qkspec {
struct Setting;
}

namespace qkspec::train {

enum class Arm {
  Free,
  Sym,      // penalises ‖(M − Mᵀ)/2‖² / ‖M‖²
  Imag,     // penalises the imaginary share of the rotary pairs' operators
  Placebo,  // Sym on Wq and R·Wk, for a fixed random orthogonal R
  Tied,     // no penalty: Wk is Wq with every second column negated
};
inline constexpr Names<Arm, 5> kArms{"penalty", {"free", "sym", "imag", "placebo", "tied"}};

constexpr bool has_penalty(Arm arm) { return arm != Arm::Free && arm != Arm::Tied; }

/// Where the starting weights and the batches come from.
enum class Streams { Own, Paper };
inline constexpr Names<Streams, 2> kStreams{"streams", {"own", "paper"}};

/// Whether the gradient treats a penalty's denominator as a constant, as the paper does.
enum class Denominator { Constant, Live };
inline constexpr Names<Denominator, 2> kDenominators{"denominator", {"constant", "live"}};

enum class QkBias { On, Off };
inline constexpr Names<QkBias, 2> kQkBiases{"qk-bias", {"on", "off"}};

/// The defaults are the paper's settings, on our own random streams.
struct Variant {
  Streams streams = Streams::Own;
  double weight = 10;  // λ: the objective is the cross-entropy plus this times the penalty
  double rate = 1e-3;  // the peak learning rate
  Denominator denominator = Denominator::Constant;
  QkBias qk_bias = QkBias::On;

  bool operator==(const Variant&) const = default;
};

/// The text that a language model is trained on. It is known by its digests, and not by its name.
struct Text {
  std::string name{};
  std::string digest{};             // SHA-256 of the file; of several, that of their joined digests
  std::string vocabulary_digest{};  // SHA-256 of the SentencePiece model

  bool operator==(const Text& other) const {
    return digest == other.digest && vocabulary_digest == other.vocabulary_digest;
  }
};

struct Recipe {
  Positions positions = Positions::Ape;
  Arm arm = Arm::Free;
  std::uint64_t seed = 0;
  Variant variant{};
  Shape shape{};
  /// With a text the model is a language model, with an MLP in each layer. Without one it is the
  /// paper's, and learns the paper's task.
  std::optional<Text> text{};

  [[nodiscard]] std::size_t mlp_width() const { return text ? 4 * shape.width() : 0; }
  bool operator==(const Recipe&) const = default;
};

/// The defaults for a language model, on a text that has not been read yet.
Recipe any_text_recipe();
/// A run of our experiment on the Go sources, with the vocabulary data/text-vocabulary.model.
Recipe text_recipe(Positions positions, Arm arm);
/// The defaults for the same kind of model as `recipe` has.
Recipe defaults_for(const Recipe& recipe);
/// The one recipe for its run: settings that the run does not use have their defaults, and RoPE
/// that rotates nothing is Positions::None.
Recipe canonical(Recipe recipe);

std::vector<Setting> settings_of(Variant& variant);
std::vector<Setting> settings_of(Shape& shape);

/// The names of the options that change the course of a run, but for the seed.
std::vector<std::string> arm_options();
/// The value of one of those, as a user types it; nothing if the run does not use that option. A
/// text is given by its name, and a model without positions has a rotary share of 0.
std::optional<std::string> value_of(Recipe recipe, std::string_view option);
/// The options that both runs use, and in which they differ. Texts are told apart by their digests,
/// and two texts are expected to have two vocabularies.
std::vector<std::string> differences(const Recipe& first, const Recipe& second);

/// Tells recipes apart in saved files: the options that ask for it, and the digests of its text.
std::string identity_of(const Recipe& recipe);
/// "ape sym", and after it what differs from the defaults: "ape sym text denominator-live".
std::string arm_name(const Recipe& recipe);
/// "ape sym seed 0".
std::string run_name(const Recipe& recipe);
/// "ape_sym_seed0".
std::string file_stem(const Recipe& recipe);
/// The columns positions, arm and seed.
Row label_columns(const Recipe& recipe);
/// The columns that state the variant, the text, and any shape but that of the paper's model.
Row setting_columns(Recipe recipe);
/// From a row of a run table, whose labels may be in any case. Absent columns have their defaults.
Recipe recipe_of(const Table& table, std::size_t row);

/// False for the paper's task with few symbols, whose loss can fall without an induction head.
inline bool loss_shows_induction(const Recipe& recipe) {
  return recipe.text || recipe.shape.vocabulary >= kPaperShape.vocabulary;
}

}  // namespace qkspec::train
