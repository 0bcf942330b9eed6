// The parameters as the sequences use them, prepared once a step: each norm's gain and bias are
// folded into the matrix after it.
//
// The first layer's input is a token's row plus a position's row, times one scale. Where a batch
// has far more tokens than the table has rows, as in the paper's task, the rows are projected here
// once.
#pragma once

#include "qk/train/parameters.hpp"

namespace qkspec::train {

/// The folded parameters, and equally their gradient.
struct Folded {
  explicit Folded(const Recipe& recipe);

  /// Embedding rows are centred, which no LayerNorm can see; norm gains and biases are unused.
  Parameters parameters;
  /// The centred embedding times the first layer's folded `qkv` weight; or empty.
  Matrix projected;

  [[nodiscard]] bool projects_table() const { return projected.view().size() > 0; }
};

/// The transposes that the backward pass multiplies by.
struct Transposes {
  explicit Transposes(const Recipe& recipe);

  struct OfLayer {
    std::vector<Matrix> qkv;  // one for each head
    Matrix out;
    Matrix up;
    Matrix down;
  };
  std::vector<OfLayer> layers;
  Matrix unembedding;
};

void fold(Folded& folded, Transposes& transposes, const Parameters& parameters);

/// Turns `d` in place from the gradient of the folded parameters into that of the parameters.
void fold_backward(Folded& d, const Folded& folded, const Transposes& transposes,
                   const Parameters& parameters);

}  // namespace qkspec::train
