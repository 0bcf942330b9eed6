// What a run learns from, and how its progress is measured: the paper's task, or a text.
#pragma once

#include "qk/schema/columns.hpp"
#include "qk/train/trainer.hpp"

namespace qkspec::train {

class Corpus;

struct Source {
  /// The batch of a step, which depends on nothing but the recipe.
  std::function<Batch(std::size_t)> batch;
  /// The measured columns of a run table, at float32 precision.
  std::function<Row(Trainer&)> evaluate;
};

/// The column that shows progress, and that --stop-at-loss reads.
inline const char* loss_column(const Recipe& recipe) {
  return recipe.text ? column::kHeldOutLoss : column::kCePred;
}

Source task_source(const Recipe& recipe);
/// The corpus must outlive it.
Source text_source(const Recipe& recipe, const Corpus& corpus);

/// The task's evaluation, on any batch of it.
Row evaluate_task(Trainer& trainer, const Batch& batch);

}  // namespace qkspec::train
