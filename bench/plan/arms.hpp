// The training arms of the experiment. An arm is a recipe whose seed is left open.
#pragma once

#include <array>

#include "qk/toy/recipe.hpp"

namespace qkspec::bench {

using toy::Recipe;

inline constexpr Recipe kApeFree{Positions::Ape, toy::Arm::Free};
inline constexpr Recipe kApeSym{Positions::Ape, toy::Arm::Sym};
inline constexpr Recipe kRopeFree{Positions::Rope, toy::Arm::Free};
inline constexpr Recipe kRopeSym{Positions::Rope, toy::Arm::Sym};
inline constexpr Recipe kRopeImag{Positions::Rope, toy::Arm::Imag};
inline constexpr Recipe kAlibiFree{Positions::Alibi, toy::Arm::Free};

/// The paper's five arms.
inline constexpr std::array kGrid{kApeFree, kApeSym, kRopeFree, kRopeSym, kRopeImag};

inline constexpr std::size_t kPaperSeeds = 5;
/// Steps between the evaluations of our runs.
inline constexpr std::size_t kFineInterval = 20;
/// A run that is not taken to 6,000 steps ends this long after formation.
inline constexpr std::size_t kSettlingSteps = 500;

constexpr Recipe with_seed(Recipe arm, std::uint64_t seed) {
  arm.seed = seed;
  return arm;
}

}  // namespace qkspec::bench
