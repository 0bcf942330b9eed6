// The paper's induction task: follow a function that is drawn afresh for each sequence.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace qkspec::train {

inline constexpr std::size_t kSymbols = 64;
inline constexpr std::size_t kLength = 256;
inline constexpr std::size_t kBatchSize = 64;
inline constexpr double kNoiseRate = 0.1;

/// Our own random streams. They depend on its seed alone, so arms share starts and batches.
enum Stream : std::uint64_t { kWeightStream, kBatchStream, kEvaluationStream, kPlaceboStream };

struct Sequence {
  std::array<std::uint8_t, kLength> tokens{};
  /// Whether tokens[t] is uniform noise, not the function's value.
  std::array<bool, kLength> noise{};
};
using Batch = std::vector<Sequence>;

Batch training_batch(std::uint64_t seed, std::size_t step);
/// The one batch on which every run on our own streams is evaluated.
Batch evaluation_batch();

}  // namespace qkspec::train
