#include "qk/forward/attention.hpp"

#include <algorithm>
#include <cmath>

namespace qkspec::forward {
namespace {

using eig::Matrix;
using kernels::kPanelWidth;
using kernels::Rows;
using kernels::Span;
using std::size_t;

// Queries go in blocks, and a block never meets the keys after it.
constexpr size_t kQueryBlock = 48;

// xᵢ·Wq and xᵢ·Wk for the ablated head, where xᵢ is the input standardised: no gain, no biases.
std::pair<Matrix, Matrix> bare_projections(const checkpoint::Model& model, const Stream& stream) {
  const checkpoint::Architecture& a = model.architecture;
  Matrix inputs(stream.residual.size(), a.width);
  std::vector<float> row(a.width);
  for (size_t i = 0; i < inputs.rows; ++i) {
    kernels::standardise(row, stream.residual[i], a.centres(), static_cast<float>(a.epsilon));
    std::copy(row.begin(), row.end(), &inputs(i, 0));
  }
  return {multiply(inputs, query_factor(model, stream.ablation->head)),
          multiply(inputs, key_factor(model, stream.ablation->head))};
}

void scale_row(Matrix& matrix, size_t row, double scale) {
  for (size_t column = 0; column < matrix.columns; ++column) matrix(row, column) *= scale;
}

}  // namespace

Norm::Norm(const checkpoint::Norm& norm, const checkpoint::Architecture& architecture)
    : gain_(norm.gain.begin(), norm.gain.end()),
      bias_(norm.bias.begin(), norm.bias.end()),
      centres_(architecture.centres()),
      epsilon_(static_cast<float>(architecture.epsilon)) {}

float Norm::operator()(Span out, kernels::ConstSpan x) const {
  const float scale = kernels::standardise(out, x, centres_, epsilon_);
  kernels::scale_and_shift(out, gain_.data(), bias_.data());
  return scale;
}

// Angles are float32 products, as they were when the models were trained.
void Attention::rotate(Span head, size_t position) {
  const std::vector<double>& frequencies = a_.rotary.frequencies;
  const size_t pairs = frequencies.size();
  while (turns_.size() < (position + 1) * pairs) {
    const size_t at = turns_.size() / pairs;
    const float angle =
        static_cast<float>(at) * static_cast<float>(frequencies[turns_.size() % pairs]);
    turns_.emplace_back(std::cos(angle), std::sin(angle));
  }
  for (size_t t = 0; t < pairs; ++t) {
    const auto [first, second] = a_.rotary.pair(t);
    const auto [cosine, sine] = turns_[position * pairs + t];
    const float x = head[first];
    head[first] = x * cosine - head[second] * sine;
    head[second] = head[second] * cosine + x * sine;
  }
}

// The clamp, the norms within heads and the rotation; and the ablation's term, which must be
// divided as those norms divide.
void Attention::prepare(size_t layer, const Stream& stream, Rows& qkv, size_t top) {
  const Norm query_norm(model_.layers[layer].query_norm, a_);
  const Norm key_norm(model_.layers[layer].key_norm, a_);
  const bool ablated = stream.ablation && stream.ablation->head.layer == layer;
  auto [queries, keys] = ablated ? bare_projections(model_, stream) : std::pair<Matrix, Matrix>();
  const auto limit = static_cast<float>(a_.qkv_clamp);
  std::vector<float> scales(a_.heads + a_.key_heads, 1);
  for (size_t i = 0; i < stream.residual.size(); ++i) {
    const Span row = qkv[top + i];
    if (limit > 0) {
      for (float& value : row) value = std::clamp(value, -limit, limit);
    }
    for (size_t slot = 0; slot < scales.size(); ++slot) {
      const Span head = row.subspan(slot * a_.head_width, a_.head_width);
      if (!query_norm.empty()) scales[slot] = (slot < a_.heads ? query_norm : key_norm)(head, head);
      if (a_.positions == Positions::Rope) rotate(head, stream.position + i);
    }
    if (!ablated) continue;
    scale_row(queries, i, scales[stream.ablation->head.head]);
    scale_row(keys, i, scales[a_.heads + a_.key_head_of(stream.ablation->head.head)]);
  }
  removed_ = ablated ? ablation_term(stream.ablation->removal, queries, keys, a_.rotary) : Matrix();
}

void Attention::pack(const Rows& source, size_t top, size_t column, size_t keys) {
  keys_.resize(a_.head_width, keys);
  for (size_t first = 0; first < keys; first += kPanelWidth) {
    keys_.set_panel(first / kPanelWidth,
                    source.from(top + first, column, std::min(kPanelWidth, keys - first)));
  }
  values_.resize(keys, a_.head_width);
  values_.set_rows(source.from(top, column + a_.key_heads * a_.head_width, keys));
}

// From the products of a block of queries to their weights, which are 0 on keys out of sight.
void Attention::weigh(size_t layer, size_t head, const Stream& stream, size_t first, size_t count) {
  const auto scale =
      static_cast<float>(a_.score_scale / (a_.scale_by_layer ? static_cast<double>(layer + 1) : 1));
  const auto slope = static_cast<float>(alibi_slope(head, a_.heads));
  const size_t window = layer < a_.windows.size() ? a_.windows[layer] : 0;
  const bool ablated = removed_.rows > 0 && stream.ablation->head.head == head;
  for (size_t i = 0; i < count; ++i) {
    const size_t query = stream.position + first + i;
    const size_t seen = window > 0 ? std::min(window, query + 1) : query + 1;
    const size_t oldest = query + 1 - seen;
    const Span scores = scores_[i].subspan(oldest, seen);
    for (size_t j = 0; ablated && j < seen; ++j)
      scores[j] = static_cast<float>(scores[j] - removed_(query, oldest + j));
    for (float& score : scores) score *= scale;
    if (a_.score_cap > 0) kernels::soft_cap(scores, static_cast<float>(a_.score_cap));
    for (size_t j = 0; a_.positions == Positions::Alibi && j < seen; ++j)
      scores[j] -= slope * static_cast<float>(seen - 1 - j);
    std::ranges::fill(weights_[i], 0.0F);
    const Span weights = weights_[i].subspan(oldest, seen);
    kernels::softmax(weights, scores);
    if (stream.watch) stream.watch({layer, head, query, scores, weights});
  }
}

void Attention::run(size_t layer, Stream& stream, Rows& qkv, Rows& mixed, size_t top) {
  const size_t k = a_.head_width;
  const size_t rows = stream.residual.size();
  const bool remembers = !stream.memory.empty();
  prepare(layer, stream, qkv, top);
  for (size_t i = 0; remembers && i < rows; ++i)
    std::ranges::copy(qkv[top + i].subspan(a_.heads * k),
                      stream.memory[layer][stream.position + i].begin());

  std::vector<const float*> queries;
  for (size_t head = 0; head < a_.heads; ++head) {
    const size_t group = a_.key_head_of(head);
    if (head == 0 || group != a_.key_head_of(head - 1)) {
      pack(remembers ? stream.memory[layer] : qkv, remembers ? 0 : top,
           (remembers ? group : a_.heads + group) * k, stream.position + rows);
    }
    for (size_t first = 0; first < rows; first += kQueryBlock) {
      const size_t count = std::min(kQueryBlock, rows - first);
      const size_t keys = stream.position + first + count;
      queries.resize(count);
      for (size_t i = 0; i < count; ++i) queries[i] = &qkv[top + first + i][head * k];
      scores_.resize(count, keys);
      weights_.resize(count, keys);
      outputs_.resize(count, k);
      multiply(scores_.pointers(), kernels::Write::Assign, queries, keys_, {.columns = keys});
      weigh(layer, head, stream, first, count);
      multiply(outputs_.pointers(), kernels::Write::Assign, weights_.pointers(), values_,
               {.depth = keys});
      for (size_t i = 0; i < count; ++i)
        std::ranges::copy(outputs_[i], &mixed[top + first + i][head * k]);
    }
  }
}

}  // namespace qkspec::forward
