#include "bench/speed/accuracy/exact.hpp"

#include <algorithm>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <cmath>
#include <functional>

#include "qk/eig/eig.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;
using Whole = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                            boost::multiprecision::et_off>;
using Wide = boost::multiprecision::cpp_bin_float_100;
using Guess = std::complex<long double>;

// Berkowitz's method needs no division, so it is exact in whole numbers. Highest power first.
std::vector<Whole> characteristic_polynomial(const std::vector<Whole>& a, size_t n) {
  std::vector<Whole> polynomial{1};
  for (size_t k = 0; k < n; ++k) {
    std::vector<Whole> series{1, -a[k * n + k]};
    std::vector<Whole> column(k);
    for (size_t i = 0; i < k; ++i) column[i] = a[i * n + k];
    for (size_t power = 0; power < k; ++power) {
      std::vector<Whole> next(k + 1);
      for (size_t i = 0; i <= k; ++i) {
        for (size_t j = 0; j < k; ++j) {
          if (!a[i * n + j].is_zero()) next[i] += a[i * n + j] * column[j];
        }
      }
      series.push_back(-next[k]);
      column = std::move(next);
    }
    std::vector<Whole> product(k + 2);
    for (size_t i = 0; i < k + 2; ++i) {
      for (size_t j = 0; j <= std::min(i, k); ++j) product[i] += series[i - j] * polynomial[j];
    }
    polynomial = std::move(product);
  }
  return polynomial;
}

std::vector<Wide> coefficients_of(std::span<const double> matrix, size_t n) {
  int last_bit = 0;
  for (const double x : matrix) {
    if (x != 0) last_bit = std::min(last_bit, std::ilogb(x) - 52);
  }
  std::vector<Whole> whole(matrix.size());
  for (size_t i = 0; i < matrix.size(); ++i) {
    if (matrix[i] == 0) continue;
    const int own = std::ilogb(matrix[i]) - 52;
    whole[i] = Whole(static_cast<long long>(std::scalbn(matrix[i], -own))) *
               (Whole(1) << (own - last_bit));
  }
  std::vector<Wide> coefficients;
  for (const Whole& c : characteristic_polynomial(whole, n))
    coefficients.push_back(ldexp(Wide(c), last_bit * static_cast<int>(coefficients.size())));
  return coefficients;
}

Guess value_at(const std::vector<Wide>& coefficients, Guess z) {
  const Wide x = z.real();
  const Wide y = z.imag();
  const Wide sum = x + x;
  const Wide product = x * x + y * y;
  Wide newer = 0;
  Wide older = 0;
  for (const Wide& c : coefficients)
    older = std::exchange(newer, c + sum * newer - product * older);
  return {static_cast<long double>(newer - x * older), static_cast<long double>(y * older)};
}

// The least limit within which every row of the n × n `distances` has a column of its own. It
// bisects on the limit, and tests for a full matching by augmenting paths.
double best_pairing(const std::vector<double>& distances, size_t n) {
  if (std::ranges::any_of(distances, [](double d) { return std::isnan(d); })) return INFINITY;
  const auto unmatched_within = [&](double limit) {
    std::vector<size_t> partner(n, n);
    std::vector<bool> seen;
    const std::function<bool(size_t)> place = [&](size_t i) {
      for (size_t j = 0; j < n; ++j) {
        if (seen[j] || distances[i * n + j] > limit) continue;
        seen[j] = true;
        if (partner[j] != n && !place(partner[j])) continue;
        partner[j] = i;
        return true;
      }
      return false;
    };
    for (size_t i = 0; i < n; ++i) {
      seen.assign(n, false);
      if (!place(i)) return true;
    }
    return false;
  };
  std::vector<double> limits = distances;
  std::sort(limits.begin(), limits.end());
  return *std::partition_point(limits.begin(), limits.end(), unmatched_within);
}

}  // namespace

// Durand and Kerner's iteration on the exact polynomial, which is evaluated to 100 digits. LAPACK
// only says where to start, a little off the real axis so that a wrongly real value can leave it.
Spectrum exact_eigenvalues(std::span<const double> matrix, size_t order) {
  const std::vector<Wide> coefficients = coefficients_of(matrix, order);
  std::vector<Guess> roots;
  for (const Guess start : eig::eigenvalues(matrix, order, eig::Solver::Lapack).values) {
    const Guess turn = std::polar(1.0L, static_cast<long double>(roots.size() + 1));
    roots.push_back(start + turn * (start == 0.0L ? 1e-30L : 1e-12L * std::abs(start)));
  }
  for (int round = 0; round < 2000; ++round) {
    bool settled = true;
    for (Guess& z : roots) {
      Guess others = 1;
      for (const Guess& other : roots) others *= &other == &z ? 1 : z - other;
      const Guess step = value_at(coefficients, z) / others;
      z -= step;
      settled = settled && std::abs(step) < 1e-17L * std::abs(z);
    }
    if (settled) return {roots.begin(), roots.end()};
  }
  throw std::invalid_argument("exact_eigenvalues: the matrix has a zero or repeated eigenvalue");
}

double pairing_distance(std::span<const std::complex<double>> a,
                        std::span<const std::complex<double>> b) {
  std::vector<double> distances;
  for (const auto x : a) {
    for (const auto y : b) distances.push_back(std::abs(x - y));
  }
  return best_pairing(distances, a.size());
}

double worst_relative_error(std::span<const std::complex<double>> found,
                            std::span<const std::complex<double>> exact) {
  std::vector<double> distances;
  for (const auto x : found) {
    for (const auto y : exact) distances.push_back(std::abs(x - y) / std::abs(y));
  }
  return best_pairing(distances, found.size());
}

}  // namespace qkspec::bench
