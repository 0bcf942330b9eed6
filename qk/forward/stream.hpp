// A sequence on its way through a model.
#pragma once

#include <functional>

#include "qk/forward/ablation.hpp"
#include "qk/kernels/inference/dense.hpp"
#include "qk/kernels/inference/row_functions.hpp"

namespace qkspec::forward {

using Token = std::uint32_t;
using Sequence = std::vector<Token>;

/// One query's attention. Both spans cover the keys that it sees, from `first_key` on.
struct AttentionRow {
  std::size_t layer;
  std::size_t head;
  std::size_t query;
  std::size_t first_key;
  kernels::ConstSpan scores;
  kernels::ConstSpan weights;
};

struct Stream {
  kernels::Rows residual;  // a row a token
  /// Rows before this are not read after the last layer, which therefore leaves them unfinished.
  std::size_t first_read = 0;
  Ablation ablation{};
  /// Called on any thread, but for one stream on one at a time.
  std::function<void(const AttentionRow&)> watch{};

  /// To continue a sequence: the position of row 0, and for each layer the keys and values of the
  /// positions before it, with room for these rows too.
  std::size_t position = 0;
  std::vector<kernels::Rows> memory{};
};

}  // namespace qkspec::forward
