#include "tests/eig/kinds.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

namespace qkspec::test {
namespace {

using eig::Matrix;
using std::size_t;
constexpr double kUlp = 0x1p-52;

Matrix from(size_t order, std::vector<double> entries) {
  Matrix matrix(order, order);
  matrix.values = std::move(entries);
  return matrix;
}

Matrix build(size_t order, const std::function<double(size_t, size_t)>& entry) {
  Matrix matrix(order, order);
  for (size_t i = 0; i < order * order; ++i) matrix.values[i] = entry(i / order, i % order);
  return matrix;
}

Matrix scaled(const Matrix& a, double factor) {
  return build(a.rows, [&](size_t i, size_t j) { return a(i, j) * factor; });
}

// From 1 down to ulp: evenly, geometrically, clustered; or at random.
double spaced(size_t spacing, size_t i, size_t order, stats::Random& random) {
  const double place = static_cast<double>(i) / static_cast<double>(std::max<size_t>(order - 1, 1));
  const double size = spacing == 0   ? 1 - place * (1 - kUlp)
                      : spacing == 1 ? std::pow(kUlp, place)
                      : spacing == 2 ? (i == 0 ? 1 : kUlp)
                                     : random.uniform();
  return random.below(2) == 0 ? size : -size;
}

}  // namespace

Matrix rotated(const Matrix& a, stats::Random& random) {
  Matrix q = gaussian_matrix(a.rows, random);
  for (int pass = 0; pass < 2; ++pass) orthonormalise_top(q, q.rows);
  return multiply(multiply(q, a), transposed(q));
}

Matrix gaussian_matrix(size_t order, stats::Random& random) {
  return build(order, [&](size_t, size_t) { return random.normal(); });
}

std::vector<Hard> lapack_kinds(size_t n, stats::Random& random) {
  const double jordan_tolerance = 4 * std::pow(kUlp, 1 / static_cast<double>(n));
  std::vector<Hard> kinds{
      {"zero", Matrix(n, n), Spectrum(n), 0},
      {"identity", build(n, [](size_t i, size_t j) { return i == j ? 1 : 0; }), Spectrum(n, 1), 0},
      {"Jordan block", build(n, [](size_t i, size_t j) { return i == j || i == j + 1 ? 1 : 0; }),
       Spectrum(n, 1), 0}};
  kinds.push_back(
      {"rotated Jordan block", rotated(kinds[2].matrix, random), Spectrum(n, 1), jordan_tolerance});
  const auto with_extremes = [&](const std::string& name, const Matrix& matrix) {
    kinds.push_back({name + " near overflow", scaled(matrix, 0x1p960)});
    kinds.push_back({name + " near underflow", scaled(matrix, 0x1p-960)});
  };
  for (size_t spacing = 0; spacing < 4; ++spacing) {
    const std::string name = "spacing " + std::to_string(spacing);
    const Matrix triangle = build(n, [&](size_t i, size_t j) {
      return i == j ? spaced(spacing, i, n, random) : i < j ? random.uniform() - 0.5 : 0;
    });
    const Matrix diagonal =
        build(n, [&](size_t i, size_t j) { return i == j ? triangle(i, i) : 0; });
    Spectrum spectrum;
    for (size_t i = 0; i < n; ++i) spectrum.emplace_back(triangle(i, i));
    const Matrix orthogonal = rotated(triangle, random);
    const Matrix skewed =
        rotated(build(n,
                      [&](size_t i, size_t j) {
                        return orthogonal(i, j) *
                               std::pow(kUlp, (static_cast<double>(i) - static_cast<double>(j)) /
                                                  static_cast<double>(2 * n));
                      }),
                random);
    kinds.insert(kinds.end(), {{"diagonal, " + name, diagonal, spectrum, 0},
                               {"symmetric, " + name, rotated(diagonal, random), spectrum, 1e-13},
                               {"orthogonal similarity, " + name, orthogonal},
                               {"ill-conditioned similarity, " + name, skewed}});
    if (spacing == 0) with_extremes("diagonal", diagonal);
    if (spacing == 3) with_extremes("ill-conditioned", skewed);
  }
  const Matrix bordered = build(n, [&](size_t i, size_t j) {
    return n >= 4 && (i < 2 || i == n - 1 || j == 0 || j >= n - 2) ? 0 : random.normal();
  });
  kinds.push_back({"zeroed borders", bordered});
  with_extremes("zeroed borders", bordered);
  kinds.push_back({"small integers", build(n, [&](size_t, size_t) {
                     return static_cast<double>(random.below(3)) - 1;
                   })});
  kinds.push_back({"graded", build(n, [&](size_t i, size_t j) {
                     return random.normal() *
                            std::pow(1e-40, static_cast<double>(i + j) / static_cast<double>(n));
                   })});
  return kinds;
}

std::vector<Hard> traps() {
  const double root2 = std::numbers::sqrt2;
  const double x = 0x1p21;
  std::vector<Hard> cases{{"double pair",
                           from(4, {0, 0, 0, -2, 1, 0, 0, 0, 0, 1, 0, 2, 0, 0, 2, 0}),
                           {root2, root2, -root2, -root2},
                           1e-7},
                          {"zero diagonal",
                           from(3, {0, -1, 0, 1, 0, 1, 0, -1, 0}),
                           {0, {0, root2}, {0, -root2}},
                           1e-14},
                          {"needs balancing",
                           from(3, {1, 0, 1 / x / x, 1, 1, 1 / x, x * x, x, 1}),
                           {1 + root2 + 0.25 / x, 1 - root2 + 0.25 / x, 1 - 0.5 / x},
                           1e-12}};
  for (const double eta : {1e-8, 1e-9, 1e-10}) {
    const double re = std::sqrt(1 - eta * eta / 4);
    cases.push_back({"weak coupling",
                     from(4, {0, 1, 0, 0, 1, 0, eta, 0, 0, -eta, 0, 1, 0, 0, 1, 0}),
                     {{re, eta / 2}, {re, -eta / 2}, {-re, eta / 2}, {-re, -eta / 2}},
                     1e-14});
  }
  for (const size_t n : {2, 3, 4, 5, 8, 17, 32, 64}) {
    Spectrum roots;
    for (size_t k = 0; k < n; ++k)
      roots.push_back(
          std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n)));
    cases.push_back({"cyclic shift",
                     build(n, [&](size_t i, size_t j) { return i == (j + 1) % n ? 1 : 0; }), roots,
                     1e-13});
  }
  for (size_t i = cases.size(); i-- > 0;) {  // a solver may read either layout
    const Hard original = cases[i];
    cases.push_back(
        {original.name + ", transposed",
         build(original.matrix.rows, [&](size_t r, size_t c) { return original.matrix(c, r); }),
         original.spectrum, original.tolerance});
  }
  return cases;
}

// X + iY has the singular values of [X −Y; Y X], each twice.
double plain_least_singular_value(const Matrix& a, std::complex<double> shift) {
  const size_t n = a.rows;
  return singular_values(build(2 * n,
                               [&](size_t i, size_t j) {
                                 const double diagonal = i % n == j % n ? 1 : 0;
                                 return i / n == j / n ? a(i % n, j % n) - diagonal * shift.real()
                                                       : diagonal * (i < n ? 1 : -1) * shift.imag();
                               }))
      .back();
}

}  // namespace qkspec::test
