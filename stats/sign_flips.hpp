// The exact distribution of Σ ±dᵢ, where each sign is + or − with equal chance.
#pragma once

#include <optional>

#include "stats/rounding.hpp"

namespace qkspec::stats {

/// The chance that Σ ±dᵢ is at least `threshold`, for positive sizes dᵢ. Nothing if there are more
/// than 40, unless they are small multiples of one step.
std::optional<double> chance_of_sum(std::span<const Whole> sizes, Whole threshold);

/// The greatest common divisor; 0 for no sizes.
Whole common_step(std::span<const Whole> sizes);

}  // namespace qkspec::stats
