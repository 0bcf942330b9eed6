// All that decides the course of a training run.
#pragma once

#include <cstdint>
#include <string>

#include "qk/support/names.hpp"
#include "qk/support/positions.hpp"
#include "qk/table/table.hpp"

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

struct Recipe {
  Positions positions = Positions::Ape;
  Arm arm = Arm::Free;
  std::uint64_t seed = 0;
  Variant variant{};

  bool operator==(const Recipe&) const = default;
};

/// The options of `qkspec train` that ask for the recipe, leaving out defaults of the variant.
std::string options_of(const Recipe& recipe);
/// "ape sym", and after it what differs from the defaults: "ape sym streams-paper".
std::string arm_name(const Recipe& recipe);
/// "ape sym seed 0".
std::string run_name(const Recipe& recipe);
/// "ape_sym_seed0".
std::string file_stem(const Recipe& recipe);
/// The columns in which a run table states its variant.
Row columns_of(const Variant& variant);
/// From a row of a run table, whose labels may be in any case. Absent columns have their defaults.
Recipe recipe_of(const Table& table, std::size_t row);

}  // namespace qkspec::train
