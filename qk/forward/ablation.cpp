#include "qk/forward/ablation.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace qkspec::forward {
namespace {

using eig::Matrix;
using std::size_t;

// With a pair (a, c) of a query and (b, e) of a key, the phase adds (cb − ae)·sin((j − i)θ).
// Expanding the sine makes that four products of something of i with something of j.
Matrix phase_term(const Matrix& queries, const Matrix& keys, const Rotary& rotary) {
  const std::vector<double>& frequencies = rotary.frequencies_at(queries.rows);
  if (frequencies.empty()) return {queries.rows, queries.rows};
  Matrix left(queries.rows, 4 * frequencies.size());
  Matrix right(left.rows, left.columns);
  for (size_t i = 0; i < left.rows; ++i) {
    for (size_t t = 0; t < frequencies.size(); ++t) {
      const auto [first, second] = rotary.pair(t);
      const double cosine = rotary.gain * std::cos(static_cast<double>(i) * frequencies[t]);
      const double sine = rotary.gain * std::sin(static_cast<double>(i) * frequencies[t]);
      const double a = queries(i, first);
      const double c = queries(i, second);
      const double b = keys(i, first);
      const double e = keys(i, second);
      std::ranges::copy(std::array{c * cosine, -c * sine, -a * cosine, a * sine}, &left(i, 4 * t));
      std::ranges::copy(std::array{b * sine, b * cosine, e * sine, e * cosine}, &right(i, 4 * t));
    }
  }
  return multiply(left, transposed(right));
}

}  // namespace

Matrix ablation_term(Removal removal, const Matrix& queries, const Matrix& keys,
                     const Rotary& rotary) {
  if (removal == Removal::Phase) return phase_term(queries, keys, rotary);
  const Matrix whole = multiply(queries, transposed(keys));
  const double sign = removal == Removal::Symmetric ? 1 : -1;
  Matrix term(whole.rows, whole.rows);
  for (size_t i = 0; i < term.rows; ++i) {
    for (size_t j = 0; j < term.rows; ++j) term(i, j) = (whole(i, j) + sign * whole(j, i)) / 2;
  }
  return term;
}

}  // namespace qkspec::forward
