// Row-by-row kernels on panels, each forward beside its backward.
#pragma once

#include <cstdint>

#include "qk/kernels/panels.hpp"

namespace qkspec::kernels {

/// LayerNorm without gain or bias. scales[i] receives 1/√(variance + epsilon). `out` may be `x`,
/// or have no panels if only the scales are wanted.
void normalise(Panels out, float* scales, ConstPanels x, float epsilon);
/// d_x (+)= the gradient through normalise, given its outputs.
void normalise_backward(Panels d_x, Write write, ConstPanels d_out, ConstPanels out,
                        const float* scales);

/// Rotates each pair of columns (t, t + 16) of every panel. Row i of `angles` holds that row's 16
/// cosines, then its 16 sines. A direction of −1 is the inverse, which is also the backward pass.
void rotate(Panels x, const float* angles, float direction);

/// Row i of a lookup is scales[i]·(table[tokens[i]] + table[first_position + i]).
struct Lookup {
  const std::uint8_t* tokens;
  std::size_t first_position;  // 0 if the table has no position rows
  const float* scales;         // null for ones
};
/// out (+)= lookup + bias; `bias` may be null.
void look_up(Panels out, Write write, ConstPanels table, Lookup lookup, const float* bias);
/// Adds to d_table and, unless it is null, to d_scales.
void look_up_backward(Panels d_table, float* d_scales, ConstPanels d_out, ConstPanels table,
                      Lookup lookup);

/// Row i predicts tokens[i + 1], and losses[i] receives its cross-entropy. The logits are replaced
/// by the gradient of weight·Σ losses; the last row has no target, and its gradient is zero.
void cross_entropy(Panels logits, float* losses, const std::uint8_t* tokens, float weight);

}  // namespace qkspec::kernels
