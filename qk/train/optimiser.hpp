// AdamW as PyTorch defines it, after clipping the whole gradient to norm 1.
#pragma once

#include <vector>

#include "qk/train/recipe.hpp"

namespace qkspec::train {

class Parameters;

struct Optimiser {
  explicit Optimiser(std::size_t size) : mean(size), square(size) {}

  std::size_t step = 0;  // updates done
  std::vector<float> mean;
  std::vector<float> square;
};

/// It rises from 0 at step 0 to the recipe's rate at the end of the warm-up.
double learning_rate(const Recipe& recipe, std::size_t step);

/// Returns the gradient's norm before clipping. If that is not finite, nothing is changed.
double update(Optimiser& optimiser, Parameters& parameters, const Parameters& gradient);

}  // namespace qkspec::train
