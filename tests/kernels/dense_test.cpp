// The kernels for pretrained models, against scalar loops in float64.
#include "qk/kernels/inference/dense.hpp"

#include <cmath>

#include "qk/kernels/inference/row_functions.hpp"
#include "stats/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

using namespace kernels;
using std::size_t;

Rows gaussian_rows(size_t rows, size_t columns, double deviation = 1) {
  Rows matrix;
  matrix.resize(rows, columns);
  stats::Random random(rows, columns);
  for (size_t i = 0; i < rows; ++i) {
    for (float& value : matrix[i]) value = static_cast<float>(deviation * random.normal());
  }
  return matrix;
}

TEST_CASE("products of any size match plain sums, and a row does not depend on the others") {
  using Size = std::array<size_t, 3>;
  const Size size = GENERATE(Size{1, 1, 1}, Size{13, 37, 70}, Size{270, 33, 5}, Size{5, 600, 97});
  const size_t depth = size[1];
  Rows a = gaussian_rows(size[0], depth);
  const Rows b = gaussian_rows(depth, size[2]);
  Rows flipped = gaussian_rows(size[2], depth);
  for (size_t i = 0; i < depth * size[2]; ++i)
    flipped[i / depth][i % depth] = b[i % depth][i / depth];
  on_every_instruction_set([&](const std::string&) {
    Packed by_rows;
    by_rows.resize(depth, size[2]);
    Packed by_panels = by_rows;
    by_rows.set_rows(b.from(0, 0, depth));
    for (size_t first = 0; first < size[2]; first += 32)
      by_panels.set_panel(first / 32,
                          flipped.from(first, 0, std::min<size_t>(32, size[2] - first)));
    CHECK((by_panels.values == by_rows.values));
    by_rows.bias[0] = 2;
    Rows out = gaussian_rows(size[0], size[2]);
    Rows alone = gaussian_rows(1, size[2]);
    multiply(out.pointers(), Write::Assign, a.pointers(), by_rows);
    multiply(alone.pointers(), Write::Assign, std::vector{a.pointers().back()}, by_rows);
    CHECK(std::ranges::equal(alone[0], out[size[0] - 1]));
    multiply(out.pointers(), Write::Add, a.pointers(), by_panels, {.depth = depth / 2 + 1});
    size_t wrong = 0;
    for (size_t i = 0; i < size[0] * size[2]; ++i) {
      const size_t row = i / size[2];
      const size_t column = i % size[2];
      double sum = column == 0 ? 2 : 0;
      for (size_t k = 0; k < depth; ++k)
        sum += (k <= depth / 2 ? 2.0 : 1.0) * a[row][k] * b[k][column];
      wrong += std::abs(out[row][column] - sum) < 2e-4 ? 0 : 1;
    }
    CHECK(wrong == 0);
  });
}

TEST_CASE("a norm keeps the small squares beside a huge one") {
  std::vector<float> x(8192, 0.9F);
  x[0] = 4096;  // whose square is 2²⁴, to which float32 cannot add 0.81
  std::vector<float> out(x.size());
  const double exact = 1 / std::sqrt((0x1p24 + 8191 * 0.81) / 8192);
  on_every_instruction_set(
      [&](const std::string&) { CHECK_NEAR(standardise(out, x, false, 0) / exact, 1, 1e-6); });
}

TEST_CASE("kernels on a row match their definitions at any length") {
  const Rows input = gaussian_rows(1, GENERATE(1, 7, 16, 101), 4);
  const ConstSpan x = input[0];
  const auto check = [&](const std::function<void(Span)>& kernel,
                         const std::function<double(double)>& plain) {
    std::vector<float> out(x.begin(), x.end());
    kernel(out);
    for (size_t i = 0; i < x.size(); ++i) CHECK_NEAR(out[i], plain(x[i]), 2e-6);
  };
  const auto sum_of = [&](const std::function<double(double)>& term) {
    double sum = 0;
    for (const float value : x) sum += term(value);
    return sum;
  };
  const auto size = static_cast<double>(x.size());
  on_every_instruction_set([&](const std::string&) {
    check([](Span v) { activate(v, Activation::Gelu); },
          [](double v) { return v * std::erfc(-v / std::sqrt(2)) / 2; });
    check([](Span v) { activate(v, Activation::GeluTanh); },
          [](double v) {
            return v * (1 + std::tanh(std::sqrt(2 / M_PI) * (v + 0.044715 * v * v * v))) / 2;
          });
    check([](Span v) { activate(v, Activation::Relu); }, [](double v) { return std::max(v, 0.0); });
    check([](Span v) { activate(v, Activation::Silu); },
          [](double v) { return v / (1 + std::exp(-v)); });
    check([](Span v) { soft_cap(v, 3); }, [](double v) { return 3 * std::tanh(v / 3); });
    const double total = sum_of([](double v) { return std::exp(v); });
    check([](Span v) { softmax(v, v); }, [=](double v) { return std::exp(v) / total; });
    CHECK_NEAR(log_sum_exp(x), std::log(total), 1e-6);
    for (const bool centre : {false, true}) {
      const double mean = centre ? sum_of([](double v) { return v; }) / size : 0;
      const double square = sum_of([=](double v) { return (v - mean) * (v - mean); }) / size;
      check([=](Span v) { standardise(v, v, centre, 0.5); },
            [=](double v) { return (v - mean) / std::sqrt(square + 0.5); });
    }
  });
}

}  // namespace
}  // namespace qkspec::test
