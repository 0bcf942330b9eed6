// The paper's training arms and seeds. An arm is a recipe whose seed is left open. Any other arm
// is declared by the claim that needs it.
#pragma once

#include <vector>

#include "qk/train/options.hpp"

namespace qkspec::bench {

using train::Recipe;
using Arms = std::vector<Recipe>;

inline const Recipe kApeFree{Positions::Ape, train::Arm::Free};
inline const Recipe kApeSym{Positions::Ape, train::Arm::Sym};
inline const Recipe kRopeFree{Positions::Rope, train::Arm::Free};
inline const Recipe kRopeSym{Positions::Rope, train::Arm::Sym};
inline const Recipe kRopeImag{Positions::Rope, train::Arm::Imag};

/// The paper's five arms.
inline const Arms kGrid{kApeFree, kApeSym, kRopeFree, kRopeSym, kRopeImag};

inline constexpr std::size_t kPaperSeeds = 5;
/// The seeds that a claim reads. It reads no others, so that nobody can choose among seeds.
struct Seeds {
  std::uint64_t first;
  std::uint64_t last;

  [[nodiscard]] constexpr bool has(std::uint64_t seed) const {
    return seed >= first && seed <= last;
  }
};
inline constexpr Seeds kFirstSeeds{0, kPaperSeeds - 1};
inline constexpr Seeds kAllSeeds{0, 14};
inline constexpr Seeds kAnySeed{0, UINT64_MAX};

/// Steps between the evaluations of our runs.
inline constexpr std::size_t kFineInterval = 20;
/// A run counts as settled this many steps after formation.
inline constexpr std::size_t kSettlingSteps = 500;

/// On text, a free run takes all of its steps. Any other ends once it has settled, or at the
/// longest.
inline constexpr Seeds kTextSeeds{10, 14};
inline constexpr std::size_t kTextFreeSteps = 6000;
inline constexpr std::size_t kTextLongestSteps = 12'000;
using train::kTextInterval;

inline Recipe with_seed(Recipe arm, std::uint64_t seed) {
  arm.seed = seed;
  return arm;
}

inline Recipe on_paper_streams(Recipe arm) {
  arm.variant.streams = train::Streams::Paper;
  return arm;
}

inline Recipe on_own_streams(Recipe arm) {
  arm.variant.streams = train::Streams::Own;
  return arm;
}

}  // namespace qkspec::bench
