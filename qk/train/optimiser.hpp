// AdamW as PyTorch defines it, after clipping the whole gradient to norm 1.
#pragma once

#include <span>
#include <vector>

namespace qkspec::train {

struct Optimiser {
  explicit Optimiser(std::size_t size) : mean(size), square(size) {}

  std::size_t step = 0;  // updates done
  std::vector<float> mean;
  std::vector<float> square;
};

/// peak·min(1, step/200), from step 0.
double learning_rate(double peak, std::size_t step);

/// Returns the gradient's norm before clipping. If that is not finite, nothing is changed.
double update(Optimiser& optimiser, double peak_rate, std::span<float> parameters,
              std::span<const float> gradient);

}  // namespace qkspec::train
