#include "qk/spectra/null.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace qkspec::spectra {

// Rotating both frames changes nothing, so B can be the first k axes, and BᵀA is the top of A: of
// the orthonormalised columns of a Gaussian matrix. Its other rows enter only through their Gram
// matrix, which is Wishart, and so can be replaced by Bartlett's triangular factor of that.
Matrix draw_frame_overlap(std::size_t k, std::size_t dimension, stats::Random& random) {
  const std::size_t others = dimension - k;
  Matrix stacked(k + std::min(k, others), k);
  random.fill_normal({stacked.values.data(), k * k});
  for (std::size_t i = 0; k + i < stacked.rows; ++i) {
    stacked(k + i, i) = std::sqrt(random.chi_squared(static_cast<double>(others - i)));
    random.fill_normal({&stacked(k + i, i) + 1, k - i - 1});
  }
  orthonormalise_top(stacked, k);
  stacked.rows = k;
  stacked.values.resize(k * k);
  return stacked;
}

Matrix null_core(std::span<const double> singular_values, const NullOptions& options,
                 std::size_t draw) {
  stats::Random random(options.seed, options.stream, draw);
  Matrix core = draw_frame_overlap(std::min(singular_values.size(), options.dimension),
                                   options.dimension, random);
  for (std::size_t i = 0; i < core.rows; ++i) {
    for (std::size_t j = 0; j < core.rows; ++j) core(i, j) *= singular_values[i];
  }
  return core;
}

std::vector<Spectral> draw_null(std::span<const double> singular_values,
                                const NullOptions& options) {
  constexpr std::size_t kChunk = 320;  // draws held at once
  const std::size_t k = std::min(singular_values.size(), options.dimension);
  const double square_norm = std::inner_product(singular_values.begin(), singular_values.end(),
                                                singular_values.begin(), 0.0);
  std::vector<Spectral> measures;
  std::vector<double> cores;
  for (std::size_t first = 0; first < options.draws; first += kChunk) {
    const std::size_t count = std::min(kChunk, options.draws - first);
    cores.resize(count * k * k);
    for (std::size_t draw = 0; draw < count; ++draw) {
      std::ranges::copy(null_core(singular_values, options, first + draw).values,
                        &cores[draw * k * k]);
    }
    const eig::Spectra spectra = eig::eigenvalues(cores, k, options.solver);
    for (std::size_t draw = 0; draw < count; ++draw)
      measures.push_back(measure_spectrum(spectra.of(draw), square_norm));
  }
  return measures;
}

}  // namespace qkspec::spectra
