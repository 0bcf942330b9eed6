// Measures that join a head to the embeddings, or to earlier heads.
#pragma once

#include "qk/eig/eig.hpp"
#include "qk/spectra/factors.hpp"

namespace qkspec::spectra {

/// The d × d sums over the vocabulary that every head's measures need.
class Vocabulary {
 public:
  explicit Vocabulary(const checkpoint::Model& model);

  /// With T = E·M·Eᵀ: (mean diagonal − mean off-diagonal) / root mean square.
  [[nodiscard]] double self_match(const Matrix& query, const Matrix& key) const;
  /// The share of the eigenvalues of Wo·U·E·Wv that have a positive real part; NaN without a U.
  [[nodiscard]] double copying(const Matrix& value, const Matrix& output, eig::Solver solver) const;

 private:
  double size_;
  Matrix sum_;         // 1ᵀ·E
  Matrix gram_;        // Eᵀ·E
  Matrix round_trip_;  // U·E
};

/// K-composition, a layer at a time.
class Composition {
 public:
  explicit Composition(const checkpoint::Model& model) : model_(model) {}

  /// Entry (a, b) is for head b of `layer` on head a, counted over all the layers before it.
  Matrix with_earlier(std::size_t layer);

 private:
  const checkpoint::Model& model_;
  std::vector<Matrix> value_triangles_;
};

}  // namespace qkspec::spectra
