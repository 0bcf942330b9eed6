#include "qk/spectra/measures.hpp"

#include <algorithm>
#include <cmath>

namespace qkspec::spectra {
namespace {

// Rounding can leave a square that should be 0 just below it. NaN stays NaN.
double root(double square) { return square < 0 ? 0 : std::sqrt(square); }

}  // namespace

Core::Core(const Matrix& query, const Matrix& key)
    : query_gram(multiply(transposed(query), query)),
      key_gram(multiply(transposed(key), key)),
      core(multiply(transposed(key), query)) {}

Spectral measure_spectrum(std::span<const std::complex<double>> eigenvalues, double square_norm) {
  double imaginary = 0;
  double magnitude = 0;
  double square_magnitude = 0;
  double square_trace = 0;  // tr(M²) = Σλ²
  double radius = 0;
  for (const std::complex<double> value : eigenvalues) {
    const double square = std::norm(value);
    imaginary += std::abs(value.imag());
    magnitude += std::sqrt(square);
    square_magnitude += square;
    square_trace += value.real() * value.real() - value.imag() * value.imag();
    radius = std::max(radius, std::sqrt(square));
  }
  return {.dir_frac = root((1 - square_trace / square_norm) / 2),
          .d_head = imaginary / magnitude,
          .imag_mass = imaginary / std::sqrt(square_norm),
          .henrici = root(1 - square_magnitude / square_norm),
          .spectral_radius = radius};
}

// With [Wq Wk] = Q·[Rq Rk], M is Q·(Rq·Rkᵀ)·Qᵀ, and only Rq's first k rows are not zero. Gram
// matrices would square away the small singular values that decide the rank.
Shape measure_shape(const Matrix& query, const Matrix& key) {
  constexpr double kRankTolerance = 1e-9;
  const std::size_t k = query.columns;
  Matrix both(query.rows, 2 * k);
  for (std::size_t i = 0; i < both.rows; ++i) {
    for (std::size_t j = 0; j < k; ++j) {
      both(i, j) = query(i, j);
      both(i, k + j) = key(i, j);
    }
  }
  const Matrix r = triangular_factor(both);
  Matrix small(std::min(k, r.rows), r.rows);
  Matrix symmetric(r.rows, r.rows);
  for (std::size_t i = 0; i < small.rows; ++i) {
    for (std::size_t j = 0; j < small.columns; ++j) {
      for (std::size_t c = i; c < k; ++c) small(i, j) += r(i, c) * r(j, k + c);
      symmetric(i, j) += small(i, j) / 2;
      symmetric(j, i) += small(i, j) / 2;
    }
  }
  Shape shape{singular_values(small), 0, 0};
  for (const double value : shape.singular_values)
    shape.rank += value > kRankTolerance * shape.singular_values[0] ? 1 : 0;
  double magnitude = 0;
  for (const double value : symmetric_eigenvalues(symmetric)) {
    shape.content_pos_frac += std::max(value, 0.0);
    magnitude += std::abs(value);
  }
  shape.content_pos_frac /= magnitude;
  return shape;
}

// With the pair's columns a, c in Wq and b, e in Wk: Re = abᵀ + ceᵀ and Im = cbᵀ − aeᵀ.
Phase measure_phase(const Core& core, const Rotary& rotary) {
  const Matrix& q = core.query_gram;
  const Matrix& k = core.key_gram;
  const std::size_t pairs = rotary.frequencies.size();
  double real = 0;
  double imaginary = 0;
  double weighted = 0;
  double fast = 0;
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    const auto [t, u] = rotary.pair(pair);
    const double cross = 2 * q(t, u) * k(t, u);
    const double norm = root(q(u, u) * k(t, t) + q(t, t) * k(u, u) - cross);
    real += root(q(t, t) * k(t, t) + q(u, u) * k(u, u) + cross);
    imaginary += norm;
    weighted += rotary.frequencies[pair] * norm;
    if (pair < pairs / 2) fast += norm;
  }
  return {pairs == 0 ? 0 : imaginary / (real + imaginary), weighted / imaginary, fast / imaginary};
}

}  // namespace qkspec::spectra
