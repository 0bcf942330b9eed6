// K-composition: how much of what an earlier head writes is read by a later head's keys.
#pragma once

#include "qk/spectra/factors.hpp"

namespace qkspec::spectra {

class Composition {
 public:
  /// `every_layer` says that all layers will be asked for, which allows a cheaper method.
  Composition(const checkpoint::Model& model, bool every_layer);

  /// Entry (a, b) is for head b of `layer` on head a, counted over all the layers before it.
  Matrix with_earlier(std::size_t layer);

 private:
  [[nodiscard]] Matrix squares_of_layer(std::size_t layer);
  [[nodiscard]] Matrix squares_of_all() const;

  const checkpoint::Model& model_;
  bool all_at_once_;
  std::vector<Matrix> value_triangles_;
  Matrix all_squares_;
};

}  // namespace qkspec::spectra
