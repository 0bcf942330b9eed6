// A head's matrices in float64, with the norm before the block folded in.
#pragma once

#include "qk/checkpoint/model.hpp"
#include "qk/eig/dense.hpp"

namespace qkspec::spectra {

using eig::Matrix;

struct HeadIndex {
  std::size_t layer = 0;
  std::size_t head = 0;

  auto operator<=>(const HeadIndex&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// d × k each: row i is scaled by the norm's gain, and under LayerNorm each column is centred. A
/// head that shares keys and values takes its group's.
Matrix query_factor(const checkpoint::Model& model, HeadIndex index);
Matrix key_factor(const checkpoint::Model& model, HeadIndex index);
Matrix value_factor(const checkpoint::Model& model, HeadIndex index);
/// Woᵀ, d × k, centred likewise: no LayerNorm can see the mean of what a head writes.
Matrix output_factor(const checkpoint::Model& model, HeadIndex index);

/// The dimension of the space that those columns lie in.
std::size_t frame_dimension(const checkpoint::Model& model, std::size_t layer);

Matrix to_matrix(const checkpoint::View& view);
void centre_columns(Matrix& matrix);

}  // namespace qkspec::spectra
