// Products and attention against scalar loops. tests/train covers the row kernels and every
// backward pass, through the whole model.
#include <cmath>

#include "qk/kernels/machine.hpp"
#include "qk/kernels/training/attention.hpp"
#include "qk/train/parameters.hpp"
#include "stats/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

using namespace kernels;
using std::size_t;
using train::Matrix;

Matrix gaussian(size_t rows, size_t columns, double deviation = 1) {
  Matrix matrix(rows, columns);
  stats::Random random(rows, columns);
  std::generate_n(matrix.view().data, rows * columns,
                  [&] { return static_cast<float>(deviation * random.normal()); });
  return matrix;
}

template <class Expected>
double largest_error(ConstPanels actual, Expected expected) {
  double worst = 0;
  for (size_t i = 0; i < actual.rows; ++i) {
    for (size_t j = 0; j < actual.columns(); ++j) {
      const double error = std::abs(actual.at(i, j) - expected(i, j));
      if (!(error <= worst)) worst = std::isnan(error) ? INFINITY : error;
    }
  }
  return worst;
}

TEST_CASE("products match plain sums for every tiling") {
  const size_t rows = GENERATE(32, 64, 96);
  const size_t depth = GENERATE(32, 160);
  const Matrix a = gaussian(rows, depth);
  const Matrix b = gaussian(depth, 64);
  const std::vector<float> bias(64, 0.5F);
  const auto product = [&](size_t i, size_t j) {
    double sum = 0;
    for (size_t k = 0; k < depth; ++k)
      sum += static_cast<double>(a.view().at(i, k)) * b.view().at(k, j);
    return sum;
  };
  on_every_instruction_set([&](const std::string& set) {
    CHECK(instruction_set() == set);
    Matrix out = gaussian(rows, 64);
    multiply(out, Write::Assign, a, b, bias.data());
    multiply(out, Write::Add, a, b);
    Matrix flipped(depth, rows);
    transpose(flipped, a);
    add_transposed_product(out, flipped, b);
    CHECK(largest_error(out, [&](size_t i, size_t j) { return 3 * product(i, j) + 0.5; }) < 2e-4);
  });
}

TEST_CASE("attention matches a plain softmax, however sharp") {
  const size_t length = GENERATE(32, 96);
  const double deviation = GENERATE(1.0, 6.0);
  const Matrix storage = gaussian(length, 96, deviation);
  const ConstPanels qkv = storage;
  std::vector<std::vector<double>> plain(length);
  for (size_t i = 0; i < length; ++i) {
    double sum = 0;
    for (size_t j = 0; j <= i; ++j) {
      double score = -0.25 * static_cast<double>(i - j);
      for (size_t c = 0; c < 32; ++c) score += qkv.at(i, c) * qkv.at(j, 32 + c) / std::sqrt(32.0);
      sum += plain[i].emplace_back(std::exp(score));
    }
    for (double& weight : plain[i]) weight /= sum;
  }
  on_every_instruction_set([&](const std::string& set) {
    CAPTURE(set);
    Aligned<float> weights(AttentionWeights::size(length) + length);
    Matrix mixed(length, 32);
    attend(mixed, {weights.data(), &weights[AttentionWeights::size(length)]}, qkv, 0.25F, nullptr);
    CHECK(largest_error(mixed, [&](size_t i, size_t c) {
            double sum = 0;
            for (size_t j = 0; j <= i; ++j) sum += plain[i][j] * qkv.at(j, 64 + c);
            return sum;
          }) < 3e-6 * std::pow(deviation, 3));
  });
}

TEST_CASE("the future does not leak in, however low the visible scores") {
  Matrix qkv(32, 96);
  qkv.view().at(1, 0) = 1000;
  qkv.view().at(0, 32) = qkv.view().at(1, 32) = -622;  // scores of about −110,000
  on_every_instruction_set([&](const std::string&) {
    Aligned<float> storage(AttentionWeights::size(32) + 32);
    const AttentionWeights weights{storage.data(), &storage[AttentionWeights::size(32)]};
    Matrix mixed(32, 32);
    attend(mixed, weights, qkv, 0, nullptr);
    CHECK(std::vector{weights.at(1, 0), weights.at(1, 1), weights.at(1, 2)} ==
          std::vector{0.5F, 0.5F, 0.0F});
  });
  CHECK_FAILS(use_instruction_set("MMX"), "no instruction set 'MMX'");
}

}  // namespace
}  // namespace qkspec::test
