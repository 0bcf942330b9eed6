// Eigenvalues in a higher precision, and the distance of a solver's from them.
#pragma once

#include <complex>
#include <span>
#include <vector>

namespace qkspec::bench {

using Spectrum = std::vector<std::complex<double>>;

/// Each eigenvalue correct to its last bit or so, however small it is. They must be distinct, and
/// not zero. The work grows as the fourth power of the order.
Spectrum exact_eigenvalues(std::span<const double> matrix, std::size_t order);

/// The largest distance in the best pairing of two spectra. Infinite if a value is NaN.
double pairing_distance(std::span<const std::complex<double>> a,
                        std::span<const std::complex<double>> b);
/// That error, with each distance divided by the size of the exact value.
double worst_relative_error(std::span<const std::complex<double>> found,
                            std::span<const std::complex<double>> exact);

}  // namespace qkspec::bench
