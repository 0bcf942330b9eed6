// Measures that join a head to the embeddings.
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
  Matrix gram_;        // its lower half is L, where Eᵀ·E = L + Lᵀ
  Matrix round_trip_;  // U·E
};

}  // namespace qkspec::spectra
