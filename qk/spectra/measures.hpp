// Measures of a head's operator M = Wq·Wkᵀ, which is never formed. docs/measures.md defines them.
#pragma once

#include "qk/eig/dense.hpp"
#include "qk/eig/eig.hpp"
#include "qk/support/positions.hpp"

namespace qkspec::spectra {

using eig::Matrix;

/// All that M's spectrum and norms depend on; each is k × k for a head of width k.
struct Core {
  Matrix query_gram;  // WqᵀWq
  Matrix key_gram;    // WkᵀWk
  Matrix core;        // WkᵀWq, which has M's non-zero eigenvalues

  /// From the d × k projections.
  Core(const Matrix& query, const Matrix& key);
  /// ‖M‖², Frobenius.
  [[nodiscard]] double square_norm() const { return inner(query_gram, key_gram); }
};

/// The ratios are missing (NaN) if M is zero.
struct Spectral {
  double dir_frac;
  double d_head;
  double imag_mass;
  double henrici;
  double spectral_radius;
};
Spectral measure_spectrum(std::span<const std::complex<double>> eigenvalues, double square_norm);

/// What needs more than the core: M's singular values, and the spectrum of its symmetric part.
struct Shape {
  std::vector<double> singular_values;  // k of them, descending
  double rank;
  double content_pos_frac;
};
Shape measure_shape(const Matrix& query, const Matrix& key);

struct Phase {
  double rope_imag_frac;
  double freq_centroid;
  double hi_freq_dir;
};
Phase measure_phase(const Core& core, const Rotary& rotary);

}  // namespace qkspec::spectra
