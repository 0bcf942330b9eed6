// The paper's random numbers: PyTorch's CPU generator, drawn in the paper's order. They are for the
// paper's shape alone.
#pragma once

#include <random>

#include "qk/train/data/task.hpp"
#include "qk/train/parameters.hpp"

namespace qkspec::train {

/// Overwrites the matrices and tables with those that the paper's run of their seed starts from.
void draw_paper_weights(Parameters& parameters);

/// The paper's batches of one stream, which follow one another in it.
class PaperBatches {
 public:
  static PaperBatches for_training(std::uint64_t seed) { return PaperBatches(10000 + seed); }
  static PaperBatches for_evaluation() { return PaperBatches(99); }

  /// Any batch, but quickest in order.
  Batch at(std::size_t index);

 private:
  explicit PaperBatches(std::uint64_t seed) : start_(seed), stream_(start_) {}

  std::mt19937 start_;
  std::mt19937 stream_;
  std::size_t next_ = 0;
};

}  // namespace qkspec::train
