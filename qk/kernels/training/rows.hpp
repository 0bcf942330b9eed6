// Row-by-row kernels on panels, each forward beside its backward.
#pragma once

#include <cstdint>
#include <span>

#include "qk/kernels/panels.hpp"

namespace qkspec::kernels {

/// LayerNorm without gain or bias. scales[i] receives 1/√(variance + epsilon). `out` may be `x`,
/// or have no panels if only the scales are wanted.
void normalise(Panels out, float* scales, ConstPanels x, float epsilon);
/// d_x (+)= the gradient through normalise, given its outputs.
void normalise_backward(Panels d_x, Write write, ConstPanels d_out, ConstPanels out,
                        const float* scales);

/// Rotates the columns (t, t + pairs) of every panel, for each t under `pairs`. Row i of `angles`
/// has 32 entries: that row's cosines from entry 0, and its sines from entry 16. A direction of −1
/// is the inverse, which is also the backward pass.
void rotate(Panels x, const float* angles, std::size_t pairs, float direction);

/// Replaces x by GELU(x), and gives `slopes` the derivative.
void gelu(Panels x, Panels slopes);
/// Multiplies `d` by the slopes.
void gelu_backward(Panels d, ConstPanels slopes);

/// Row i of a lookup is scales[i]·(table[tokens[i]] + table[first_position + i]).
struct Lookup {
  const std::uint16_t* tokens;
  std::size_t first_position;  // 0 if the table has no position rows
  const float* scales;         // null for ones
};
/// out (+)= lookup + bias; `bias` may be null.
void look_up(Panels out, Write write, ConstPanels table, Lookup lookup, const float* bias);
/// Adds to d_table and, unless it is null, to d_scales.
void look_up_backward(Panels d_table, float* d_scales, ConstPanels d_out, ConstPanels table,
                      Lookup lookup);

/// Row i predicts targets[i] among the first `classes` columns, and losses[i] receives its
/// cross-entropy. The logits are replaced by the gradient of weight·Σ losses, which is zero in the
/// other rows and columns.
void cross_entropy(Panels logits, std::size_t classes, float* losses,
                   std::span<const std::uint16_t> targets, float weight);

}  // namespace qkspec::kernels
