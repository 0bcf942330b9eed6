// A model, its optimiser, and the threads' buffers.
#pragma once

#include <functional>

#include "qk/train/data/paper_streams.hpp"
#include "qk/train/optimiser.hpp"
#include "qk/train/pass.hpp"
#include "qk/train/penalty.hpp"

namespace qkspec::train {

struct Objective {
  double cross_entropy = 0;
  double penalty = 0;
};

class Trainer {
 public:
  explicit Trainer(const Recipe& chosen);

  /// The batch that the recipe trains on at the present step.
  Batch next_batch();
  /// The one batch on which all runs on the recipe's streams are evaluated.
  [[nodiscard]] Batch evaluation_batch() const;

  /// Fills `gradient`, bit for bit the same on any number of threads.
  Objective differentiate(const Batch& batch);
  /// One update. Throws, leaving the parameters as they were, if the run has diverged.
  Objective step(const Batch& batch);
  /// Calls read(index, pass) after each sequence's forward pass, from several threads.
  void inspect(const Batch& batch, const std::function<void(std::size_t, Pass&)>& read);

  Recipe recipe;
  Constraint constraint;
  Parameters parameters;
  Parameters gradient;
  Optimiser optimiser;

 private:
  void prepare();

  PaperBatches paper_batches_;
  Folded folded_;
  Transposes transposes_;
  std::vector<Folded> shards_;
  std::vector<Pass> passes_;
};

/// The multiply and add operations of one step's matrix products, counting only the causal half of
/// attention and the first layer's projection once for each table row.
double step_operations(Positions positions);

}  // namespace qkspec::train
