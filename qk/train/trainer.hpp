// A model, its optimiser, and the threads' buffers.
#pragma once

#include <functional>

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
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;

  /// About how much memory a run needs on so many threads, with the copies that it resumes from.
  static double bytes(const Recipe& recipe, std::size_t threads);

  /// Fills gradient(), bit for bit the same on any number of threads.
  Objective differentiate(const Batch& batch);
  [[nodiscard]] const Parameters& gradient() const { return shards_[0].parameters; }
  /// One update. Throws, leaving the parameters as they were, if the run has diverged.
  Objective step(const Batch& batch);
  /// Calls read(index, pass) after each sequence's forward pass, from several threads.
  void inspect(const Batch& batch, bool keep_scores,
               const std::function<void(std::size_t, Pass&)>& read);
  /// The penalty of the present parameters. It spoils gradient().
  double penalty() { return constraint.apply(parameters, shards_[0].parameters); }

  Recipe recipe;
  Constraint constraint;
  Parameters parameters;
  Optimiser optimiser;

 private:
  void prepare(const Batch& batch);

  Folded folded_;
  Transposes transposes_;
  std::vector<Folded> shards_;
  std::vector<Pass> passes_;
};

/// The multiply and add operations of one step's matrix products. It counts only the causal half of
/// attention, and a projected table once for each of its rows.
double step_operations(const Recipe& recipe);

}  // namespace qkspec::train
