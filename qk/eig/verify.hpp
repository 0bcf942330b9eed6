#pragma once

#include <complex>
#include <span>

namespace qkspec::eig {

/// LAPACK's own tests accept a scaled residual below this.
inline constexpr double kErrorThreshold = 20;

/// How far `values` are from being the spectrum of `matrix`, in units of n·ulp·‖A‖ (Frobenius): the
/// largest of σ_min(A − λI) over all λ, and of the errors in tr A and tr A²/‖A‖, which catch a
/// value given twice. Infinite if a value is not finite.
double backward_error(std::span<const double> matrix, std::span<const std::complex<double>> values);
/// The same from the two traces alone, which takes far less time.
double trace_error(std::span<const double> matrix, std::span<const std::complex<double>> values);

}  // namespace qkspec::eig
