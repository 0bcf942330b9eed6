// The paper's induction task: follow a function that is drawn afresh for each sequence.
#pragma once

#include "qk/train/data/batch.hpp"
#include "qk/train/shape.hpp"

namespace qkspec::train {

inline constexpr double kNoiseRate = 0.1;

Batch task_batch(const Shape& shape, std::uint64_t seed, std::size_t step);
/// The one batch on which every run of that shape on our own streams is evaluated.
Batch task_evaluation_batch(Shape shape);

}  // namespace qkspec::train
