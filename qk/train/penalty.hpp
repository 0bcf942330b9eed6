// The constraints on each head's operator M = Wq·Wkᵀ.
#pragma once

#include "qk/train/parameters.hpp"

namespace qkspec::train {

class Constraint {
 public:
  explicit Constraint(const Recipe& recipe);

  /// The placebo's R; empty for the other arms.
  [[nodiscard]] kernels::ConstPanels rotation() const { return rotation_; }

  /// Returns the penalty, a mean over the heads, and adds λ times its gradient. Under `tied` it
  /// moves the keys' gradient to the queries, and without query and key biases it clears theirs.
  double apply(const Parameters& parameters, Parameters& gradient) const;
  /// Under `tied`, sets the keys from the queries.
  void enforce(Parameters& parameters) const;

 private:
  Recipe recipe_;
  Matrix rotation_;
  Matrix inverse_rotation_;
};

}  // namespace qkspec::train
