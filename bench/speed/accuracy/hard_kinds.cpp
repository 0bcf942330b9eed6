#include "bench/speed/accuracy/hard_kinds.hpp"

#include <cmath>
#include <functional>

#include "qk/eig/dense.hpp"
#include "stats/random.hpp"

namespace qkspec::bench {
namespace {

using eig::Matrix;
using std::size_t;

struct Draw {
  size_t n;
  double decades;
  stats::Random random;

  // A size that is evenly spread over the decades around 1.
  double size() { return std::pow(10, decades * (random.uniform() - 0.5)); }
  double any() { return random.below(2) == 0 ? size() : -size(); }
  // Falls through the decades as `place` goes from 0 to n − 1.
  [[nodiscard]] double grade(double place) const {
    return std::pow(10, -decades * place / static_cast<double>(n - 1));
  }
  Matrix each(const std::function<double(double, double)>& entry) const {
    Matrix a(n, n);
    for (size_t i = 0; i < n; ++i) {
      for (size_t j = 0; j < n; ++j)
        a(i, j) = entry(static_cast<double>(i), static_cast<double>(j));
    }
    return a;
  }
};

Matrix graded_down(Draw& d) {
  return d.each([&](double i, double j) { return d.random.normal() * d.grade((i + j) / 2); });
}

Matrix graded_up(Draw& d) {
  return d.each([&](double i, double j) { return d.random.normal() / d.grade((i + j) / 2); });
}

// Similar to a Gaussian matrix, as when its variables have very different units.
Matrix badly_scaled(Draw& d) {
  return d.each([&](double i, double j) { return d.random.normal() * d.grade((i - j) / 2); });
}

Matrix tridiagonal(Draw& d) {
  return d.each([&](double i, double j) { return std::abs(i - j) < 2 ? d.any() : 0; });
}

template <Matrix Kind(Draw&)>
Matrix symmetric(Draw& d) {
  Matrix a = Kind(d);
  for (size_t i = 0; i < d.n; ++i) {
    for (size_t j = 0; j < i; ++j) a(i, j) = a(j, i);
  }
  return a;
}

// The rates of a chain of reversible reactions, fast and slow, in which every species also decays.
Matrix stiff(Draw& d) {
  Matrix a = d.each([&](double i, double j) { return std::abs(i - j) == 1 ? d.size() : 0; });
  for (size_t j = 0; j < d.n; ++j) {
    const double outflow = (j > 0 ? a(j - 1, j) : 0) + (j + 1 < d.n ? a(j + 1, j) : 0);
    a(j, j) = -(1.01 + d.random.uniform()) * outflow;
  }
  return a;
}

Matrix companion(Draw& d) {
  return d.each([&](double i, double j) { return i == 0 ? d.any() : i == j + 1 ? 1 : 0; });
}

// The companion matrix of a polynomial whose roots are real, and whose coefficients span the
// decades.
Matrix companion_of_roots(Draw& d) {
  std::vector<double> c(d.n + 1);
  c[0] = 1;
  for (size_t k = 1; k <= d.n; ++k) {
    const double root = -std::pow(d.size(), 2 / static_cast<double>(d.n));
    for (size_t i = k; i > 0; --i) c[i] -= root * c[i - 1];
  }
  return d.each([&](double i, double j) {
    return i == 0 ? -c[static_cast<size_t>(j) + 1] : i == j + 1 ? 1 : 0;
  });
}

// Blocks of order 2, each of its own size, that barely touch.
Matrix nearly_decoupled(Draw& d) {
  std::vector<double> sizes(d.n);
  for (double& size : sizes) size = std::sqrt(d.size());
  return d.each([&](double i, double j) {
    const bool inside = std::floor(i / 2) == std::floor(j / 2);
    return d.random.normal() *
           (inside ? sizes[static_cast<size_t>(i / 2)] : std::pow(10, -0.6 * d.decades));
  });
}

struct KindRow {
  const char* name;
  size_t order;
  Matrix (*draw)(Draw&);
};
constexpr KindRow kKinds[] = {{"graded-down", 8, graded_down},
                              {"graded-up", 8, graded_up},
                              {"badly-scaled", 8, badly_scaled},
                              {"tridiagonal", 10, tridiagonal},
                              {"symmetric-tridiagonal", 18, symmetric<tridiagonal>},
                              {"symmetric-graded", 18, symmetric<graded_down>},
                              {"stiff", 2, stiff},
                              {"stiff", 6, stiff},
                              {"companion", 3, companion},
                              {"companion", 4, companion},
                              {"companion-of-real-roots", 6, companion_of_roots},
                              {"nearly-decoupled", 8, nearly_decoupled}};

}  // namespace

std::vector<double> HardKind::errors(std::span<const std::complex<double>> found) const {
  std::vector<double> all;
  for (size_t first = 0; first < exact.size(); first += order)
    all.push_back(
        worst_relative_error(found.subspan(first, order), std::span(exact).subspan(first, order)));
  return all;
}

std::vector<HardKind> hard_kinds(size_t count, double decades, std::uint64_t seed) {
  std::vector<HardKind> kinds;
  for (const auto& [name, order, draw] : kKinds) {
    Draw source{order, decades, stats::Random(seed, kinds.size())};
    HardKind& kind = kinds.emplace_back(HardKind{name + ("-" + std::to_string(order)), order});
    for (size_t i = 0; i < count; ++i) {
      Matrix a = draw(source);
      for (double& entry : a.values) entry = static_cast<float>(entry);
      const Spectrum exact = exact_eigenvalues(a.values, order);
      kind.matrices.insert(kind.matrices.end(), a.values.begin(), a.values.end());
      kind.exact.insert(kind.exact.end(), exact.begin(), exact.end());
    }
  }
  return kinds;
}

}  // namespace qkspec::bench
