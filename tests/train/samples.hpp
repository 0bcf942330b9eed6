// Recipes and inputs that several tests of the trainer share.
#pragma once

#include "qk/train/trainer.hpp"
#include "qk/train/training.hpp"
#include "stats/random.hpp"

namespace qkspec::test {

/// Nothing in it is even, a default or a multiple of 32.
inline constexpr train::Shape kOddShape{
    .layers = 3, .heads = 3, .context = 37, .batch = 3, .vocabulary = 75, .rotary = 0.3125};

inline train::Recipe language_model(Positions positions, train::Arm arm,
                                    const train::Shape& shape) {
  train::Recipe recipe = train::any_text_recipe();
  recipe.positions = positions;
  recipe.arm = arm;
  recipe.shape = shape;
  return recipe;
}

/// Moves gains and biases off 1 and 0, where mistakes in their gradients would hide.
inline void roughen(train::Trainer& trainer) {
  stats::Random random(7);
  for (const train::Tensor& tensor : trainer.parameters.tensors) {
    if (tensor.role == train::Role::Zero) continue;
    for (float& value : tensor.values()) value += static_cast<float>(0.08 * random.normal());
  }
  trainer.constraint.enforce(trainer.parameters);
}

/// The table of a single run.
inline Table train_run(const train::RunOptions& options, const std::optional<Path>& output) {
  return run_training(options, output).at(0).table;
}

}  // namespace qkspec::test
