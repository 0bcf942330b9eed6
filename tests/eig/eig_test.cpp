#include <cmath>
#include <cstring>
#include <numbers>

#include "qk/eig/backends.hpp"
#include "qk/eig/verify.hpp"
#include "tests/eig/kinds.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

using namespace eig;
using std::size_t;

std::vector<double> gaussian_batch(size_t order, size_t count) {
  std::vector<double> batch(count * order * order);
  stats::Random(order, count).fill_normal(batch);
  return batch;
}

Solver any_solver() { return static_cast<Solver>(GENERATE(range<size_t>(0, kSolverTable.size()))); }

void put(std::vector<double>& batch, size_t index, const Matrix& matrix) {
  std::copy(matrix.values.begin(), matrix.values.end(), &batch[index * matrix.values.size()]);
}

bool same_bits(std::span<const std::complex<double>> a, std::span<const std::complex<double>> b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size_bytes()) == 0;
}

// The QR iteration alone, which is the plain twin of the search for roots.
Spectra by_sweeps(std::span<const double> batch, size_t order) {
  Spectra spectra = eigenvalues(batch, order);
  const Handovers handovers =
      solve_in_lanes(batch, order, spectra.values.data(), {.tries_roots = false});
  CHECK(handovers.all == 0);
  return spectra;
}

size_t count_swept(std::span<const double> batch, size_t order) {
  Spectrum values(batch.size() / order);
  return solve_in_lanes(batch, order, values.data()).swept;
}

// As LAPACK gives them: real to the last bit, or in exactly conjugate neighbours, the upper first.
bool comes_in_pairs(std::span<const std::complex<double>> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i].imag() == 0) continue;
    if (values[i].imag() < 0 || i + 1 == values.size() || values[i + 1] != std::conj(values[i]))
      return false;
    ++i;
  }
  return true;
}

void check_solution(const Hard& hard, std::span<const std::complex<double>> values) {
  CHECK(backward_error(hard.matrix.values, values) < kErrorThreshold);
  CHECK(comes_in_pairs(values));
  if (!hard.spectrum.empty()) CHECK(pairing_distance(values, hard.spectrum) <= hard.tolerance);
}

// Nineteen places make a pair of vectors, or single ones, and a partial one at every width. The
// neighbours are other hard matrices in the first half, and Gaussian ones in the second.
void check_in_every_lane(const Hard& hard, const std::vector<Hard>& neighbours) {
  constexpr size_t kPlaces = 19;
  const size_t order = hard.matrix.rows;
  Spectrum first;
  for (size_t place = 0; place < kPlaces; ++place) {
    std::vector<double> batch = gaussian_batch(order, kPlaces);
    for (size_t i = 0; i < kPlaces / 2 && !neighbours.empty(); ++i)
      put(batch, i, neighbours[(5 * place + i) % neighbours.size()].matrix);
    put(batch, place, hard.matrix);
    const Spectra spectra = eigenvalues(batch, order, Solver::Batched);
    CHECK(spectra.handed_over == 0);
    if (place == 0) first.assign(spectra.of(0).begin(), spectra.of(0).end());
    CHECK(same_bits(spectra.of(place), first));
  }
  CHECK(same_bits(eigenvalues(hard.matrix.values, order).values, first));
  check_solution(hard, first);
  check_solution(hard, by_sweeps(hard.matrix.values, order).values);
}

TEST_CASE("lanes solve LAPACK's kinds of test matrix, alike in every lane and instruction set") {
  const size_t order = GENERATE(1, 2, 3, 4, 5, 8, 10, 16, 27);
  stats::Random random(order);
  const std::vector<Hard> kinds = lapack_kinds(order, random);
  on_every_instruction_set([&](const std::string& set) {
    for (const Hard& hard : kinds) {
      CAPTURE(set, order, hard.name);
      check_in_every_lane(hard, kinds);
    }
  });
}

TEST_CASE("lanes solve the matrices that have stalled other codes") {
  on_every_instruction_set([&](const std::string& set) {
    for (const Hard& hard : traps()) {
      CAPTURE(set, hard.matrix.rows, hard.name);
      check_in_every_lane(hard, {});
    }
  });
}

TEST_CASE("the hard kinds at the order of real heads, and where they are reduced one by one") {
  const size_t order = GENERATE(64, 131);
  stats::Random random(order);
  const std::vector<Hard> kinds = lapack_kinds(order, random);
  std::vector<double> batch(kinds.size() * order * order);
  for (size_t i = 0; i < kinds.size(); ++i) put(batch, i, kinds[i].matrix);
  on_every_instruction_set([&](const std::string& set) {
    const Spectra spectra = eigenvalues(batch, order, Solver::Batched);
    CHECK(spectra.handed_over == 0);
    for (size_t i = 0; i < kinds.size(); ++i) {
      CAPTURE(set, order, kinds[i].name);
      check_solution(kinds[i], spectra.of(i));
    }
  });
}

TEST_CASE("a matrix gets the same bits alone as among matrices that take other paths") {
  const size_t order = GENERATE(5, 17, 18, 40, 130);
  const size_t size = order * order;
  const size_t count = order < 40 ? 150 : order < 130 ? 37 : 5;
  std::vector<double> batch = gaussian_batch(order, count);
  std::vector<bool> symmetric(count);
  for (size_t m = 0; m < count; ++m) {
    double* a = &batch[m * size];
    symmetric[m] = m % 3 == 1;
    const bool splits = m % 4 == 2;  // a zero on the subdiagonal, which only QR can take
    for (size_t i = 0; i < order; ++i) {
      if (splits && i >= 2) a[i * order] = a[i * order + 1] = 0;
      for (size_t j = 0; j < i && symmetric[m]; ++j) a[j * order + i] = a[i * order + j];
    }
  }
  const Spectra reference = eigenvalues(batch, order, Solver::Lapack);
  const std::vector<float> floats(batch.begin(), batch.end());
  on_every_instruction_set([&](const std::string& set) {
    Spectra spectra;
    with_threads(3, [&] { spectra = eigenvalues(batch, order); });
    const SpectraOf<float> singles = eigenvalues_single(floats, order);
    CHECK(spectra.handed_over == 0);
    CHECK(count_swept(batch, order) >= count / 4);
    for (size_t m = 0; m < count; ++m) {
      CAPTURE(set, order, m);
      CHECK(pairing_distance(spectra.of(m), reference.of(m)) < 1e-10);
      CHECK(pairing_distance(Spectrum(singles.of(m).begin(), singles.of(m).end()),
                             reference.of(m)) < 1e-2);
      CHECK(same_bits(eigenvalues(std::span(batch).subspan(m * size, size), order).values,
                      spectra.of(m)));
      CHECK(std::ranges::equal(
          eigenvalues_single(std::span(floats).subspan(m * size, size), order).values,
          singles.of(m)));
      if (symmetric[m] && order > 16)
        CHECK(std::ranges::all_of(spectra.of(m), [](auto z) { return z.imag() == 0; }));
    }
  });
}

TEST_CASE("roots solve nearly all ordinary matrices, and agree with the QR iteration") {
  const size_t order = GENERATE(3, 4, 5, 6, 9, 16, 17, 40, 96);
  const std::string kind = GENERATE("Gaussian", "positive", "companion");
  const size_t count = order < 40 ? 101 : 21;
  std::vector<double> batch = gaussian_batch(order, count);
  for (size_t i = 0; i < batch.size(); ++i) {
    const size_t row = i / order % order;
    if (kind == "positive") batch[i] = std::abs(batch[i]);
    if (kind == "companion" && row > 0) batch[i] = i % order + 1 == row ? 1 : 0;
  }
  on_every_instruction_set([&](const std::string& set) {
    CAPTURE(set, order, kind);
    CHECK(count_swept(batch, order) <= count / 10);
    const Spectra spectra = eigenvalues(batch, order);
    const Spectra twin = by_sweeps(batch, order);
    for (size_t i = 0; i < count; ++i) {
      CHECK(pairing_distance(spectra.of(i), twin.of(i)) < 1e-11);
      CHECK(comes_in_pairs(spectra.of(i)));
    }
  });
}

TEST_CASE("eigenvalues that draw together keep the error, by roots or at last by sweeps") {
  const size_t order = GENERATE(3, 4, 7, 20);
  const double coupling = GENERATE(0.0, 1.0);  // 1 makes the matrix nearly defective
  stats::Random random(order);
  constexpr size_t kGaps = 56;
  std::vector<double> batch(kGaps * order * order);
  for (size_t halvings = 0; halvings < kGaps; ++halvings) {
    Matrix a(order, order);
    for (size_t i = 0; i < order; ++i) a(i, i) = static_cast<double>(i);
    a(0, 0) = a(2, 2) + std::ldexp(0.5, -static_cast<int>(halvings));
    a(1, 1) = a(2, 2) - std::ldexp(0.25, -static_cast<int>(halvings));
    a(0, 1) = a(1, 2) = coupling;
    put(batch, halvings, rotated(a, random));
  }
  on_every_instruction_set([&](const std::string& set) {
    CAPTURE(set, order, coupling);
    const size_t swept = count_swept(batch, order);
    CHECK((swept > 0 && swept < kGaps));
    const Spectra spectra = eigenvalues(batch, order);
    for (size_t i = 0; i < kGaps; ++i) {
      CHECK(backward_error(std::span(batch).subspan(i * order * order, order * order),
                           spectra.of(i)) < kErrorThreshold);
    }
  });
}

TEST_CASE("small matrices of whole numbers, which are often defective or stall, keep the error") {
  const size_t order = GENERATE(2, 3, 4, 5, 7);
  std::vector<double> batch = gaussian_batch(order, 3000);
  for (double& entry : batch) entry = std::round(0.8 * entry);
  on_every_instruction_set([&](const std::string& set) {
    const Spectra spectra = eigenvalues(batch, order);
    double worst = 0;
    for (size_t i = 0; i < 3000; ++i)
      worst =
          std::max(worst, backward_error(std::span(batch).subspan(i * order * order, order * order),
                                         spectra.of(i)));
    CAPTURE(set, order);
    CHECK(worst < kErrorThreshold);
    CHECK(spectra.handed_over < 3);
  });
}

TEST_CASE("single precision keeps the error in its own ulp, whatever the neighbours") {
  const size_t order = GENERATE(2, 3, 4, 8, 16, 50);
  const size_t size = order * order;
  stats::Random random(order);
  const std::vector<double> gaussian = gaussian_batch(order, 37);
  std::vector<float> batch(gaussian.begin(), gaussian.end());
  for (const Hard& hard : lapack_kinds(order, random)) {
    const double norm = std::sqrt(inner(hard.matrix, hard.matrix));
    if (norm > 1e-30 && norm < 1e30)
      batch.insert(batch.end(), hard.matrix.values.begin(), hard.matrix.values.end());
  }
  on_every_instruction_set([&](const std::string& set) {
    const SpectraOf<float> spectra = eigenvalues_single(batch, order);
    CHECK(eigenvalues_single(std::span(batch).first(37 * size), order).handed_over == 0);
    const SpectraOf<float> shifted = eigenvalues_single(std::span(batch).subspan(5 * size), order);
    CHECK(std::ranges::equal(shifted.values, std::span(spectra.values).subspan(5 * order)));
    for (size_t i = 0; i < batch.size() / size; ++i) {
      CAPTURE(set, order, i);
      const std::vector<double> matrix(&batch[i * size], batch.data() + (i + 1) * size);
      CHECK(backward_error(matrix, Spectrum(spectra.of(i).begin(), spectra.of(i).end())) * 0x1p-29 <
            kErrorThreshold);
    }
  });
}

TEST_CASE("every solver reads a matrix row by row, as NumPy does") {
  // A graded copy of the tridiagonal matrix of ones. Its transpose defeats the balancing.
  const size_t order = GENERATE(6, 16);
  Matrix graded(order, order);
  Spectrum exact;
  for (size_t i = 0; i < order; ++i) {
    graded(i, i) = 1;
    if (i > 0) graded(i, i - 1) = 1 / (graded(i - 1, i) = order == 6 ? 1e120 : 100);
    exact.emplace_back(1 + 2 * std::cos(std::numbers::pi * static_cast<double>(i + 1) /
                                        static_cast<double>(order + 1)));
  }
  std::vector<double> batch(8 * order * order);
  for (size_t i = 0; i < 8; ++i) put(batch, i, graded);
  CHECK(pairing_distance(eigenvalues(batch, order).of(7), exact) < 1e-9);
  for (const Solver solver : {Solver::Batched, Solver::Armadillo})
    CHECK(pairing_distance(eigenvalues(graded.values, order, solver).values, exact) < 1e-9);
}

TEST_CASE("every solver of the table is right, or says that it did not converge") {
  const Solver solver = any_solver();
  stats::Random random(1);
  std::vector<Hard> cases = lapack_kinds(10, random);
  for (const Hard& hard : traps()) cases.push_back(hard);
  for (Hard& hard : cases) {
    CAPTURE(kSolvers.of(solver), hard.name);
    // Eigen neither balances nor isolates, so it keeps only its backward error there.
    if (solver == Solver::Eigen &&
        (hard.name.starts_with("needs balancing") || hard.tolerance == 0))
      hard.spectrum.clear();
    try {
      check_solution(hard, eigenvalues(hard.matrix.values, hard.matrix.rows, solver).values);
    } catch (const MatrixError& error) {
      CHECK(solver == Solver::Eigen);
      CHECK_HAS(error.what(), "did not converge in eigen");
    }
  }
}

TEST_CASE("every solver agrees with LAPACK, on any number of threads") {
  const size_t order = GENERATE(7, 33, 128, 256);
  const std::vector<double> batch = gaussian_batch(order, order < 128 ? 19 : 4);
  const Spectra reference = eigenvalues(batch, order, Solver::Lapack);
  for (const Solver solver : {Solver::Eigen, Solver::Armadillo, Solver::Batched}) {
    CAPTURE(order, kSolvers.of(solver));
    Spectra spectra;
    with_threads(1, [&] { spectra = eigenvalues(batch, order, solver); });
    with_threads(
        3, [&] { CHECK(same_bits(eigenvalues(batch, order, solver).values, spectra.values)); });
    CHECK(spectra.handed_over == 0);
    CHECK(pairing_distance(spectra.of(3), reference.of(3)) < 1e-10);
  }
}

TEST_CASE("what lanes cannot do goes to LAPACK, and is counted") {
  CHECK(eigenvalues(std::vector<double>(321UL * 321), 321).handed_over == 1);
  on_every_instruction_set([](const std::string&) {
    std::vector<double> batch = gaussian_batch(12, 9);
    const Spectra usual = eigenvalues(batch, 12);
    const Spectra patient = by_sweeps(batch, 12);
    Spectra hasty = patient;
    const Handovers handovers = solve_in_lanes<double>(batch, 12, hasty.values.data(),
                                                       {.patience = 6, .tries_roots = false});
    CHECK((handovers.unconverged > 0 && handovers.unconverged < 9));
    CHECK(handovers.all == handovers.unconverged);
    size_t untouched = 0;
    for (size_t i = 0; i < 9; ++i) {
      CHECK(pairing_distance(hasty.of(i), patient.of(i)) < 1e-12);
      untouched += same_bits(hasty.of(i), patient.of(i)) ? 1 : 0;
    }
    CHECK(untouched == 9 - handovers.unconverged);

    batch[0] = 1e-200;  // a range too wide to square
    const Spectra wide = eigenvalues(batch, 12);
    CHECK((wide.handed_over == 1 && wide.unconverged == 0));
    CHECK(backward_error(std::span(batch).first(144), wide.of(0)) < kErrorThreshold);
    CHECK(same_bits(wide.of(1), usual.of(1)));
  });
}

TEST_CASE("an entry that is not finite is an error that names the matrix") {
  const Solver solver = any_solver();
  const double bad = GENERATE(NAN, INFINITY, -INFINITY);
  on_every_instruction_set([&](const std::string&) {
    for (const size_t entry : {0, 12, 24}) {
      std::vector<double> batch = gaussian_batch(5, 12);
      batch[250 + entry] = batch[275] = bad;
      CHECK_FAILS(eigenvalues(batch, 5, solver), "matrix 10 has an entry that is NaN or infinite");
    }
  });
  CHECK(eigenvalues({}, 5, solver).values.empty());
  CHECK_FAILS(eigenvalues(gaussian_batch(5, 1), 4, solver), "whole matrices");
}

TEST_CASE("the error measure matches a full SVD, and catches wrong spectra") {
  stats::Random random(8);
  const Matrix a = gaussian_matrix(9, random);
  const Spectrum right = eigenvalues(a.values, 9).values;
  CHECK(backward_error(a.values, right) < 1);
  // Opposite moves keep tr A, so that only the residual or tr A² can tell.
  Spectrum moved = right;
  moved[0] += 1e-8;
  moved[8] -= 1e-8;
  const double unit = 9 * 0x1p-52 * std::sqrt(inner(a, a));
  const double residual =
      std::max(plain_least_singular_value(a, moved[0]), plain_least_singular_value(a, moved[8])) /
      unit;
  const double trace = 2e-8 * std::abs(right[0] - right[8]) / std::sqrt(inner(a, a)) / unit;
  CHECK_NEAR(backward_error(a.values, moved) / std::max(residual, trace), 1, 0.01);
  Spectrum doubled = right;
  doubled[0] = right[8];
  CHECK(backward_error(a.values, doubled) > 1e9);
  doubled[0] = NAN;
  CHECK(std::isinf(backward_error(a.values, doubled)));
}

}  // namespace
}  // namespace qkspec::test
