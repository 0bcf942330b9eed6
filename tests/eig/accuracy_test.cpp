// The error of each eigenvalue, small ones too, against a higher precision and beside LAPACK's.
#include <algorithm>
#include <cfenv>
#include <cmath>

#include "bench/speed/accuracy/hard_kinds.hpp"
#include "qk/eig/eig.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void sgeev_(const char*, const char*, const int*, float*, const int*, float*, float*,
                       float*, const int*, float*, const int*, float*, const int*, int*,
                       std::size_t, std::size_t);

namespace qkspec::test {
namespace {

using bench::Spectrum;
using std::size_t;

Spectrum in_single(const std::vector<double>& matrices, size_t order) {
  const auto values =
      eig::eigenvalues_single(std::vector<float>(matrices.begin(), matrices.end()), order).values;
  return {values.begin(), values.end()};
}

Spectrum by_sgeev(const std::vector<double>& matrices, size_t order) {
  const int n = static_cast<int>(order);
  const int room = 64 * n;
  const int one = 1;
  std::vector<float> a(order * order);
  std::vector<float> parts(2 * order);
  std::vector<float> work(64 * order);
  Spectrum values;
  for (size_t first = 0; first < matrices.size(); first += a.size()) {
    for (size_t i = 0; i < a.size(); ++i)
      a[i % order * order + i / order] = static_cast<float>(matrices[first + i]);
    int info = 0;
    sgeev_("N", "N", &n, a.data(), &n, parts.data(), &parts[order], nullptr, &one, nullptr, &one,
           work.data(), &room, &info, 1, 1);
    for (size_t i = 0; i < order; ++i) values.emplace_back(parts[i], parts[order + i]);
  }
  return values;
}

// The matrices on which the first error is a hundred times the second. An error under one rounding
// counts as that, and any over 1 as 1, since no digit is then right.
double count_far_worse(const std::vector<double>& errors, const std::vector<double>& others,
                       double ulp) {
  double count = 0;
  for (size_t i = 0; i < errors.size(); ++i)
    count += std::min(errors[i], 1.0) > 100 * std::max(others[i], ulp) ? 1 : 0;
  return count;
}

// As in a program that is linked with -ffast-math.
void flush_to_zero() {
#ifdef __x86_64__
  _mm_setcsr(_mm_getcsr() | 0x8040);
#elif defined(__aarch64__)
  std::fenv_t mode;
  std::fegetenv(&mode);
  mode.__fpcr |= 1U << 24;
  std::fesetenv(&mode);
#endif
}

std::vector<double> companion_of(std::vector<double> first_row) {
  const size_t order = first_row.size();
  first_row.resize(order * order);
  for (size_t i = 1; i < order; ++i) first_row[i * order + i - 1] = 1;
  return first_row;
}

TEST_CASE("the exact eigenvalues are those of matrices whose spectra are known") {
  // (x − 2⁻⁴⁰)(x − 1)(x² + 4), whose coefficients are exact.
  const double small = 0x1p-40;
  const auto matrix = companion_of({1 + small, -4 - small, 4 + 4 * small, -4 * small});
  const Spectrum known{small, 1, {0, 2}, {0, -2}};
  CHECK(bench::worst_relative_error(bench::exact_eigenvalues(matrix, 4), known) < 1e-16);
  CHECK_NEAR(bench::worst_relative_error(Spectrum{{0, -2}, 1, 1.5 * small, {0, 2}}, known), 0.5, 0);
  CHECK(bench::worst_relative_error(Spectrum{small, 1, {0, 2}, {0, 2}}, known) > 0.9);
}

TEST_CASE("on no hard kind are we far worse than LAPACK clearly more often than it is than us") {
  const double decades = GENERATE(9, 20);
  for (const bench::HardKind& kind : bench::hard_kinds(100, decades)) {
    const auto dgeev =
        kind.errors(eig::eigenvalues(kind.matrices, kind.order, eig::Solver::Lapack).values);
    const auto sgeev = kind.errors(by_sgeev(kind.matrices, kind.order));
    on_every_instruction_set([&](const std::string& set) {
      for (const bool single : {false, true}) {
        const auto ours = kind.errors(single ? in_single(kind.matrices, kind.order)
                                             : eig::eigenvalues(kind.matrices, kind.order).values);
        const double ulp = single ? 0x1p-23 : 0x1p-52;
        const double lost = count_far_worse(ours, single ? sgeev : dgeev, ulp);
        const double won = count_far_worse(single ? sgeev : dgeev, ours, ulp);
        CAPTURE(set, decades, kind.name, single, lost, won);
        CHECK(lost - won <= 2 * std::sqrt(lost + won));  // two standard deviations of a fair coin
      }
    });
  }
}

TEST_CASE("small eigenvalues survive underflow and cancellation") {
  struct Case {
    std::vector<double> matrix;
    size_t order;
    bool single;
  };
  const std::vector<Case> cases{
      {companion_of({-1800, -1.19e6, -3.42e8, -3.6e10}), 4, true},  // roots −300 … −600
      {companion_of({-2.6441901e-4, -28.392084, -108860.96, -1.2625441e-6}), 4, true},
      {companion_of({-1.734160859799948e-7, 2.3442010376485908e16, 3.817564556032433e-7}), 3,
       false},
      {{-1e-3, 1e-3, 1e-3, -1e14}, 2, false},
      {{-1e14, 1e-3, 1e-3, -1e-3}, 2, false},
      {{-1e-3, 1e-3, 1e-3, -1e6}, 2, true}};
  on_every_instruction_set([&](const std::string& set) {
    for (const Case& c : cases) {
      CAPTURE(set, c.matrix);
      const Spectrum found =
          c.single ? in_single(c.matrix, c.order) : eig::eigenvalues(c.matrix, c.order).values;
      CHECK(bench::worst_relative_error(found, bench::exact_eigenvalues(c.matrix, c.order)) <
            (c.single ? 1e-4 : 1e-14));
    }
  });
}

TEST_CASE("the caller's floating-point mode changes no result, and is left as it was") {
  std::vector<bench::HardKind> kinds = bench::hard_kinds(20, 9);
  kinds.push_back({"roots near -450", 4, companion_of({-1800, -1.19e6, -3.42e8, -3.6e10})});
  kinds.push_back({"subnormal", 2, {0x1p-1060, 0x1p-1062, 0x1p-1062, 0x1p-1061}});
  const bool flushes = GENERATE(true, false);
  for (const bench::HardKind& kind : kinds) {
    CAPTURE(flushes, kind.name);
    const std::vector<float> floats(kind.matrices.begin(), kind.matrices.end());
    const auto solve = [&] {
      return std::tuple(eig::eigenvalues(kind.matrices, kind.order).values,
                        eig::eigenvalues(kind.matrices, kind.order, eig::Solver::Lapack).values,
                        eig::eigenvalues_single(floats, kind.order).values);
    };
    const auto usual = solve();
    flushes ? flush_to_zero() : static_cast<void>(std::fesetround(FE_UPWARD));
    const auto found = solve();
    const volatile double least = 0x1p-1022;
    const volatile bool kept = flushes ? least / 4 == 0 : 1 + least > 1;
    std::fesetenv(FE_DFL_ENV);
    CHECK(kept);
    CHECK((found == usual));
  }
}

TEST_CASE("an eigenvalue that overflows is an error, and not an infinity") {
  CHECK_FAILS(eig::eigenvalues_single(std::vector<float>(64, 8e37F), 8), "too large");
  CHECK_FAILS(eig::eigenvalues(std::vector<double>(64, 4e307), 8), "too large");
}

}  // namespace
}  // namespace qkspec::test
