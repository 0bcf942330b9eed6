// What the trainer learns from, whatever its source.
#pragma once

#include <cstdint>
#include <vector>

namespace qkspec::train {

/// Our own random streams. They depend on a run's seed alone, so arms share starts and batches.
enum Stream : std::uint64_t { kWeightStream, kBatchStream, kEvaluationStream, kPlaceboStream };

using Token = std::uint16_t;

/// Each token but the last predicts the next, so there may be one more than the context holds.
struct Sequence {
  std::vector<Token> tokens;
  /// In the paper's task, whether tokens[t] is uniform noise, and not the function's value.
  std::vector<bool> noise{};
};
/// Its sequences have one length.
using Batch = std::vector<Sequence>;

}  // namespace qkspec::train
