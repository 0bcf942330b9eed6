#include "qk/forward/attention.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace qkspec::forward {
namespace {

using eig::Matrix;
using kernels::kPanelWidth;
using kernels::Rows;
using kernels::Span;
using std::size_t;

// Queries go in blocks, and under a causal mask a block never meets the keys after it.
constexpr size_t kQueryBlock = 48;

// The layer's input, standardised as its norm would, with no gain and no bias.
Matrix bare_inputs(const checkpoint::Model& model, std::size_t layer, const Stream& stream) {
  const checkpoint::Architecture& a = model.architecture;
  Matrix inputs(stream.residual.size(), a.width);
  std::vector<float> row(a.width);
  for (size_t i = 0; i < inputs.rows; ++i) {
    std::ranges::copy(stream.residual[i], row.begin());
    if (!model.norm_before(layer).empty())
      kernels::standardise(row, row, a.centres(), static_cast<float>(a.epsilon));
    std::copy(row.begin(), row.end(), &inputs(i, 0));
  }
  return inputs;
}

float to_brain_float(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return std::bit_cast<float>((bits + 0x7FFFU + (bits >> 16 & 1)) & 0xFFFF0000U);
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

float Norm::operator()(Span out, kernels::ConstSpan x, size_t first) const {
  if (empty()) {
    if (out.data() != x.data()) std::ranges::copy(x, out.begin());
    return 1;
  }
  const float scale = kernels::standardise(out, x, centres_, epsilon_);
  kernels::scale_and_shift(out, &gain_[first], &bias_[first]);
  return scale;
}

// Angles are float32 products, as they were when the models were trained.
void Attention::find_turns(const Rotary& rotary, size_t length) {
  const std::vector<double>& frequencies = rotary.frequencies_at(length);
  if (std::exchange(turns_of_, &frequencies) != &frequencies) turns_.clear();
  const auto gain = static_cast<float>(rotary.gain);
  while (turns_.size() < length * frequencies.size()) {
    const size_t at = turns_.size() / frequencies.size();
    const float angle = static_cast<float>(at) *
                        static_cast<float>(frequencies[turns_.size() % frequencies.size()]);
    turns_.emplace_back(gain * std::cos(angle), gain * std::sin(angle));
  }
}

void Attention::rotate(Span head, const Rotary& rotary, size_t position) const {
  const size_t pairs = rotary.frequencies.size();
  for (size_t t = 0; t < pairs; ++t) {
    const auto [first, second] = rotary.pair(t);
    const auto [cosine, sine] = turns_[position * pairs + t];
    const float x = head[first];
    head[first] = x * cosine - head[second] * sine;
    head[second] = head[second] * cosine + x * sine;
  }
}

// The clamp, the norms of queries and keys, and the rotation; and the ablation's terms, which must
// be divided as those norms divide.
void Attention::prepare(size_t layer, const Stream& stream, Rows& qkv, size_t top) {
  const Norm query_norm(model_.layers[layer].query_norm, a_);
  const Norm key_norm(model_.layers[layer].key_norm, a_);
  const Rotary& rotary = a_.rotary_of(layer);
  const size_t k = a_.head_width;
  const auto limit = static_cast<float>(a_.qkv_clamp);
  find_turns(rotary, stream.position + stream.residual.size());
  Matrix scales(stream.residual.size(), a_.heads + a_.key_heads);
  for (size_t i = 0; i < scales.rows; ++i) {
    const Span row = qkv[top + i];
    if (limit > 0) {
      for (float& value : row) value = std::clamp(value, -limit, limit);
    }
    for (size_t slot = 0, count = 1; slot < scales.columns; slot += count) {
      const bool query = slot < a_.heads;
      if (a_.head_norms == checkpoint::HeadNorms::Whole) count = query ? a_.heads : a_.key_heads;
      const Span part = row.subspan(slot * k, count * k);
      std::fill_n(
          &scales(i, slot), count,
          (query ? query_norm : key_norm)(part, part, (query ? slot : slot - a_.heads) * k));
    }
    for (size_t slot = 0; slot < scales.columns; ++slot)
      rotate(row.subspan(slot * k, k), rotary, stream.position + i);
  }
  removed_.clear();
  for (const spectra::HeadIndex index : stream.ablation.heads) {
    if (index.layer != layer || stream.ablation.removal == Removal::Head) continue;
    const Matrix inputs = bare_inputs(model_, layer, stream);
    Matrix queries = multiply(inputs, query_factor(model_, index));
    Matrix keys = multiply(inputs, key_factor(model_, index));
    for (size_t i = 0; i < scales.rows; ++i) {
      scale_row(queries, i, scales(i, index.head));
      scale_row(keys, i, scales(i, a_.heads + a_.key_head_of(index.head)));
    }
    removed_[index.head] = ablation_term(stream.ablation.removal, queries, keys, rotary);
  }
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

void Attention::add_alibi(Span scores, size_t head, size_t query, size_t first_key) const {
  const auto slope = static_cast<float>(alibi_slope(head, a_.heads));
  const auto rounded = [&](size_t position) {
    return to_brain_float(to_brain_float(slope) * to_brain_float(static_cast<float>(position)));
  };
  for (size_t j = 0; j < scores.size(); ++j) {
    scores[j] -=
        a_.rounded_alibi
            ? (rounded(query) - rounded(first_key + j)) * static_cast<float>(a_.score_scale)
            : slope * (static_cast<float>(query) - static_cast<float>(first_key + j));
  }
}

// From the products of a block of queries to their weights, which are 0 on keys out of sight.
void Attention::weigh(size_t layer, size_t head, const Stream& stream, size_t first, size_t count) {
  const auto scale =
      static_cast<float>(a_.score_scale / (a_.scale_by_layer ? static_cast<double>(layer + 1) : 1));
  const size_t length = stream.position + stream.residual.size();
  const size_t window =
      layer < a_.windows.size() && a_.windows[layer] > 0 ? a_.windows[layer] : length;
  const auto removed = removed_.find(head);
  for (size_t i = 0; i < count; ++i) {
    const size_t query = stream.position + first + i;
    const size_t oldest = query + 1 - std::min(window, query + 1);
    const size_t seen = (a_.causal ? query + 1 : std::min(query + window, length)) - oldest;
    const Span scores = scores_[i].subspan(oldest, seen);
    for (size_t j = 0; removed != removed_.end() && j < seen; ++j)
      scores[j] = static_cast<float>(scores[j] - removed->second(query, oldest + j));
    for (float& score : scores) score *= scale;
    if (a_.score_cap > 0) kernels::soft_cap(scores, static_cast<float>(a_.score_cap));
    if (a_.positions == Positions::Alibi) add_alibi(scores, head, query, oldest);
    std::ranges::fill(weights_[i].first(oldest), 0.0F);
    std::ranges::fill(weights_[i].subspan(oldest + seen), 0.0F);
    const Span weights = weights_[i].subspan(oldest, seen);
    kernels::softmax(weights, scores);
    if (stream.watch) stream.watch({layer, head, query, oldest, scores, weights});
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
      const size_t keys = stream.position + (a_.causal ? first + count : rows);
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
  for (const spectra::HeadIndex index : stream.ablation.heads) {
    if (index.layer != layer || stream.ablation.removal != Removal::Head) continue;
    for (size_t i = 0; i < rows; ++i) std::fill_n(&mixed[top + i][index.head * k], k, 0.0F);
  }
}

}  // namespace qkspec::forward
