// The training arms of the experiment. An arm is a recipe whose seed is left open.
#pragma once

#include <array>

#include "qk/train/recipe.hpp"

namespace qkspec::bench {

using train::Recipe;

inline constexpr Recipe kApeFree{Positions::Ape, train::Arm::Free};
inline constexpr Recipe kApeSym{Positions::Ape, train::Arm::Sym};
inline constexpr Recipe kRopeFree{Positions::Rope, train::Arm::Free};
inline constexpr Recipe kRopeSym{Positions::Rope, train::Arm::Sym};
inline constexpr Recipe kRopeImag{Positions::Rope, train::Arm::Imag};
inline constexpr Recipe kAlibiFree{Positions::Alibi, train::Arm::Free};

/// The paper's five arms.
inline constexpr std::array kGrid{kApeFree, kApeSym, kRopeFree, kRopeSym, kRopeImag};

inline constexpr std::size_t kPaperSeeds = 5;
/// The seeds that a claim reads. `others_too` also admits any other that a user has trained.
struct Seeds {
  std::uint64_t first;
  std::uint64_t last;
  bool others_too = false;

  [[nodiscard]] constexpr bool has(std::uint64_t seed) const {
    return seed >= first && seed <= last;
  }
};
inline constexpr Seeds kFirstSeeds{0, kPaperSeeds - 1};
inline constexpr Seeds kLaterSeeds{kPaperSeeds, 14};
inline constexpr Seeds kAllSeeds{0, kLaterSeeds.last, true};

/// The second level of ce_pred at which a delay is read, and the level of a solved task.
inline constexpr double kSharpLoss = 0.5;
inline constexpr double kSolvedLoss = 0.35;
/// Steps between the evaluations of our runs.
inline constexpr std::size_t kFineInterval = 20;
/// A run that is not taken to 6,000 steps ends this long after formation.
inline constexpr std::size_t kSettlingSteps = 500;

constexpr Recipe with_seed(Recipe arm, std::uint64_t seed) {
  arm.seed = seed;
  return arm;
}

constexpr Recipe on_paper_streams(Recipe arm) {
  arm.variant.streams = train::Streams::Paper;
  return arm;
}

inline constexpr Recipe kApeSymLive{
    Positions::Ape,
    train::Arm::Sym,
    0,
    {.streams = train::Streams::Paper, .denominator = train::Denominator::Live}};
inline constexpr train::Variant kUnbiased{.streams = train::Streams::Paper,
                                          .qk_bias = train::QkBias::Off};
inline constexpr Recipe kRopeFreeUnbiased{Positions::Rope, train::Arm::Free, 0, kUnbiased};
inline constexpr Recipe kRopeImagUnbiased{Positions::Rope, train::Arm::Imag, 0, kUnbiased};

}  // namespace qkspec::bench
