#include "qk/eig/verify.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "qk/eig/dense.hpp"

namespace qkspec::eig {
namespace {

using Complex = std::complex<double>;
using std::size_t;

double length(const std::vector<Complex>& x) {
  double squares = 0;
  for (const Complex value : x) squares += std::norm(value);
  return std::sqrt(squares);
}

// An upper bound on σ_min(H − λI), and close to it: Givens rotations make the matrix triangular,
// and inverse iteration finds the direction that it shrinks most.
double least_singular_value(const Matrix& h, Complex shift) {
  const size_t n = h.rows;
  std::vector<Complex> r(h.values.begin(), h.values.end());
  for (size_t i = 0; i < n; ++i) r[i * n + i] -= shift;
  double bound = std::numeric_limits<double>::infinity();
  for (size_t i = 0; i < n; ++i) {
    const Complex below = i + 1 < n ? r[(i + 1) * n + i] : 0;
    const double norm = std::hypot(std::abs(r[i * n + i]), std::abs(below));
    if (norm == 0) return 0;
    bound = std::min(bound, norm);
    const Complex c = r[i * n + i] / norm;
    const Complex s = below / norm;
    for (size_t j = i; j < n && i + 1 < n; ++j) {
      const Complex upper = r[i * n + j];
      r[i * n + j] = std::conj(c) * upper + std::conj(s) * r[(i + 1) * n + j];
      r[(i + 1) * n + j] = c * r[(i + 1) * n + j] - s * upper;
    }
  }
  std::vector<Complex> x(n);
  for (size_t i = 0; i < n; ++i) x[i] = std::polar(1.0, static_cast<double>(i * i));
  for (int round = 0; round < 2; ++round) {
    for (size_t i = 0; i < n; ++i) {
      x[i] /= std::conj(r[i * n + i]);
      for (size_t j = i + 1; j < n; ++j) x[j] -= std::conj(r[i * n + j]) * x[i];
    }
    const double before = length(x);
    for (size_t i = n; i-- > 0;) {
      for (size_t j = i + 1; j < n; ++j) x[i] -= r[i * n + j] * x[j];
      x[i] /= r[i * n + i];
    }
    const double after = length(x);
    if (!std::isfinite(after)) return 0;  // it shrinks some direction by 1e-77 or more
    bound = std::min(bound, before / after);
    for (Complex& value : x) value /= after;
  }
  return bound;
}

// A matrix, scaled so that its largest entry is from 1 to 2.
struct Scaled {
  Scaled(std::span<const double> matrix, size_t n) : a(n, n) {
    double largest = std::numeric_limits<double>::min();
    for (const double entry : matrix) largest = std::max(largest, std::abs(entry));
    scale = std::scalbn(1.0, -std::ilogb(largest));
    std::ranges::transform(matrix, a.values.begin(), [&](double x) { return x * scale; });
    norm = std::max(std::sqrt(inner(a, a)), 1.0);
    unit = static_cast<double>(n) * std::numeric_limits<double>::epsilon() * norm;
  }

  Matrix a;
  double scale;
  double norm;
  double unit;
};

}  // namespace

double trace_error(std::span<const double> matrix, std::span<const Complex> values) {
  const auto [a, scale, norm, unit] = Scaled(matrix, values.size());
  Complex sum = 0;
  Complex square_sum = trace_of_product(a, a);
  for (size_t i = 0; i < values.size(); ++i) {
    const Complex value = values[i] * scale;
    if (!std::isfinite(std::norm(value))) return std::numeric_limits<double>::infinity();
    sum += a(i, i) - value;
    square_sum -= value * value;
  }
  return std::max(std::abs(sum), std::abs(square_sum) / norm) / unit;
}

double backward_error(std::span<const double> matrix, std::span<const Complex> values) {
  double worst = trace_error(matrix, values);
  if (std::isinf(worst)) return worst;
  const Scaled scaled(matrix, values.size());
  const Matrix h = hessenberg_form(scaled.a);
  for (size_t i = 0; i < values.size(); ++i) {
    const bool mirrors_last = i > 0 && values[i] == std::conj(values[i - 1]);
    if (!mirrors_last)
      worst = std::max(worst, least_singular_value(h, values[i] * scaled.scale) / scaled.unit);
  }
  return worst;
}

}  // namespace qkspec::eig
