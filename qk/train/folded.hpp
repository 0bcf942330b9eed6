// The parameters as the sequences use them, prepared once a step.
//
// Each norm's gain and bias are folded into the matrix after it. The first layer's input is a
// token row plus a position row, times one scale, so those 64 + 256 rows are projected here and
// not once for each of a batch's 16,384 inputs.
#pragma once

#include "qk/train/parameters.hpp"

namespace qkspec::train {

/// The folded parameters, and equally their gradient.
struct Folded {
  explicit Folded(Positions positions);

  /// Embedding rows are centred, which no LayerNorm can see; norm gains and biases are unused.
  Parameters parameters;
  /// The centred embedding times the first layer's folded `qkv` weight.
  Matrix projected;
};

/// The transposes that the backward pass multiplies by, one for each head where it goes by heads.
struct Transposes {
  Transposes();
  std::vector<Matrix> qkv;  // [layer · 4 + head], 96 × 128
  std::vector<Matrix> out;  // [layer], 128 × 128
  Matrix unembedding;       // 64 × 128
};

void fold(Folded& folded, Transposes& transposes, const Parameters& parameters);

/// Assigns `gradient` from the gradient of the folded parameters, which it overwrites.
void fold_backward(Parameters& gradient, Folded& d_folded, const Folded& folded,
                   const Transposes& transposes, const Parameters& parameters);

}  // namespace qkspec::train
