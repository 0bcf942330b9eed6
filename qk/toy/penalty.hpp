// The constraints on each head's operator M = Wq·Wkᵀ.
#pragma once

#include "qk/toy/parameters.hpp"

namespace qkspec::toy {

enum class Arm {
  Free,
  Sym,      // penalises ‖(M − Mᵀ)/2‖² / ‖M‖²
  Imag,     // penalises the imaginary share of the rotary pairs' operators
  Placebo,  // Sym on Wq and R·Wk, for a fixed random orthogonal R
  Tied,     // no penalty: Wk is Wq with every second column negated
};
inline constexpr Names<Arm, 5> kArms{"penalty", {"free", "sym", "imag", "placebo", "tied"}};

/// λ: the objective is the cross-entropy plus this times the penalty.
inline constexpr float kPenaltyWeight = 10;

class Constraint {
 public:
  Constraint(Arm arm, std::uint64_t seed);

  [[nodiscard]] bool has_penalty() const { return arm_ != Arm::Free && arm_ != Arm::Tied; }
  /// The placebo's R; zero for the other arms.
  [[nodiscard]] kernels::ConstPanels rotation() const { return rotation_; }

  /// Returns the penalty, a mean over the heads, and adds λ times its gradient, holding each
  /// denominator constant. Under `tied` it moves the keys' gradient to the queries.
  double apply(const Parameters& parameters, Parameters& gradient) const;
  /// Under `tied`, sets the keys from the queries.
  void enforce(Parameters& parameters) const;

 private:
  Arm arm_;
  Matrix rotation_;
  Matrix inverse_rotation_;
};

}  // namespace qkspec::toy
