#include "qk/train/pass.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "qk/support/positions.hpp"

namespace qkspec::train {
namespace {

using kernels::AttentionWeights;
using kernels::ConstPanels;
using kernels::kNearOffsets;
using kernels::normalise;
using kernels::Panels;
using kernels::Write;
using std::size_t;

static_assert(kMaxContext <= kernels::kMaxAttentionLength);

Aligned<float> rotary_angles(size_t rows, size_t pairs) {
  const std::vector<double> frequencies = rotary_frequencies(kRotaryBase, 2 * pairs);
  Aligned<float> angles(rows * kHeadWidth);
  for (size_t i = 0; i < rows; ++i) {
    for (size_t t = 0; t < pairs; ++t) {
      const double angle = static_cast<double>(i) * frequencies[t];
      angles[i * kHeadWidth + t] = static_cast<float>(std::cos(angle));
      angles[i * kHeadWidth + kHeadWidth / 2 + t] = static_cast<float>(std::sin(angle));
    }
  }
  return angles;
}

void add_linear_gradient(const Linear& d, ConstPanels input, ConstPanels d_output) {
  add_transposed_product(d.weight, input, d_output);
  add_column_sums(d.bias, d_output);
}

}  // namespace

Pass::Pass(const Folded& model, const Transposes& transposes, size_t length)
    : model_(model),
      transposes_(transposes),
      recipe_(model.parameters.recipe),
      rows_(padded(std::min(length, recipe_.shape.context))),
      tokens_(rows_ + 1),
      angles_(rotary_angles(rows_, recipe_.shape.rotary_pairs())),
      stream_(rows_, recipe_.shape.width()),
      output_(room_for_norm(recipe_.shape.width())),
      logits_(rows_, padded(recipe_.shape.vocabulary)),
      losses_(length - 1),
      weights_(recipe_.shape.all_heads() * AttentionWeights::size(rows_)),
      inverse_sums_(recipe_.shape.all_heads() * rows_),
      near_scores_(inverse_sums_.size() * kNearOffsets),
      d_stream_(stream_),
      d_input_(stream_),
      d_hidden_(rows_, recipe_.mlp_width()),
      d_mixed_(stream_),
      d_qkv_(rows_, 3 * kHeadWidth) {
  const size_t width = recipe_.shape.width();
  for (size_t l = 0; l < recipe_.shape.layers; ++l) {
    layers_.push_back({room_for_norm(reads_table(l) ? 0 : width), Matrix(rows_, 3 * width), stream_,
                       room_for_norm(recipe_.mlp_width() > 0 ? width : 0), d_hidden_, d_hidden_});
  }
}

double Pass::bytes(const Recipe& recipe) {
  const Shape& shape = recipe.shape;
  const size_t rows = padded(shape.context);
  const size_t columns = (shape.layers + 1) * (6 * shape.width() + 2 * recipe.mlp_width()) +
                         padded(shape.vocabulary) + shape.all_heads() * (kNearOffsets + 1);
  return static_cast<double>(sizeof(float) *
                             (rows * columns + shape.all_heads() * AttentionWeights::size(rows)));
}

Pass::Normalised Pass::room_for_norm(size_t columns) const {
  return {Matrix(rows_, columns), std::vector<float>(rows_)};
}

kernels::Lookup Pass::input_rows(const float* scales) const {
  return {tokens_.data(), model_.parameters.first_position(), scales};
}

bool Pass::reads_table(size_t layer) const { return layer == 0 && model_.projects_table(); }

AttentionWeights Pass::attention(size_t head) {
  return {&weights_[head * AttentionWeights::size(rows_)], &inverse_sums_[head * rows_]};
}

float Pass::near_score(size_t head, size_t query, size_t back) const {
  return near_scores_[(head * rows_ + query) * kNearOffsets + back];
}

double Pass::mean_score_ahead(size_t head, size_t first_query, size_t ahead) const {
  const size_t heads = recipe_.shape.heads;
  const ConstPanels qkv = layers_[head / heads].qkv.view().slice(3 * (head % heads), 3);
  std::array<float, kHeadWidth> sums{};
  for (size_t t = first_query; t + ahead < length(); ++t) {
    const float* query = qkv.row(0, t);
    const float* key = qkv.row(1, t + ahead);
    for (size_t c = 0; c < kHeadWidth; ++c) sums[c] += query[c] * key[c];
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0) / std::sqrt(double{kHeadWidth}) /
         static_cast<double>(length() - ahead - first_query);
}

void Pass::forward(const Sequence& sequence, float weight, bool keep_scores) {
  const Parameters& p = model_.parameters;
  std::ranges::copy(sequence.tokens, tokens_.begin());
  look_up(stream_, Write::Assign, p.embedding, input_rows(nullptr), nullptr);
  for (size_t l = 0; l < layers_.size(); ++l) {
    attention_forward(l, keep_scores);
    if (recipe_.mlp_width() > 0) mlp_forward(l);
  }
  normalise(output_.rows, output_.scales.data(), stream_, kNormEpsilon);
  multiply(logits_, Write::Assign, output_.rows, p.unembedding.linear.weight,
           p.unembedding.linear.bias);
  cross_entropy(logits_.view(), recipe_.shape.vocabulary, losses_.data(),
                {&tokens_[1], losses_.size()}, weight);
}

void Pass::backward(Folded& d) {
  add_linear_gradient(d.parameters.unembedding.linear, output_.rows, logits_);
  multiply(d_input_.view(), Write::Assign, logits_, transposes_.unembedding);
  normalise_backward(d_stream_.view(), Write::Assign, d_input_, output_.rows,
                     output_.scales.data());
  for (size_t l = layers_.size(); l-- > 0;) {
    if (recipe_.mlp_width() > 0) mlp_backward(l, d.parameters.layers[l]);
    attention_backward(l, d);
  }
  look_up_backward(d.parameters.embedding, nullptr, d_stream_, model_.parameters.embedding,
                   input_rows(nullptr));
}

void Pass::attention_forward(size_t layer, bool keep_scores) {
  const Layer& weights = model_.parameters.layers[layer];
  const size_t heads = recipe_.shape.heads;
  Kept& kept = layers_[layer];
  auto& [input, scales] = kept.attention_input;
  normalise(input, scales.data(), stream_, kNormEpsilon);
  for (size_t h = 0; h < heads; ++h) {
    const size_t head = layer * heads + h;
    const Panels qkv = kept.qkv.view().slice(3 * h, 3);
    const Linear part = weights.of_head(h);
    if (reads_table(layer)) {
      look_up(qkv, Write::Assign, model_.projected.view().slice(3 * h, 3),
              input_rows(scales.data()), part.bias);
    } else {
      multiply(qkv, Write::Assign, input, part.weight, part.bias);
    }
    if (recipe_.positions == Positions::Rope)
      rotate(qkv.slice(0, 2), angles_.data(), recipe_.shape.rotary_pairs(), 1);
    const double slope = recipe_.positions == Positions::Alibi ? alibi_slope(h, heads) : 0;
    attend(kept.mixed.view().slice(h), attention(head), qkv, static_cast<float>(slope),
           keep_scores ? &near_scores_[head * rows_ * kNearOffsets] : nullptr);
  }
  multiply(stream_.view(), Write::Add, kept.mixed, weights.out.weight, weights.out.bias);
}

void Pass::attention_backward(size_t layer, Folded& d) {
  const Layer& d_weights = d.parameters.layers[layer];
  const Transposes::OfLayer& turned = transposes_.layers[layer];
  const size_t heads = recipe_.shape.heads;
  Kept& kept = layers_[layer];
  const auto& [input, scales] = kept.attention_input;
  add_linear_gradient(d_weights.out, kept.mixed, d_stream_);
  multiply(d_mixed_.view(), Write::Assign, d_stream_, turned.out);
  std::vector<float> d_scales(reads_table(layer) ? rows_ : 0);
  for (size_t h = heads; h-- > 0;) {
    const Panels d_qkv = d_qkv_;
    attend_backward(d_qkv, d_mixed_.view().slice(h), kept.mixed.view().slice(h),
                    attention(layer * heads + h), kept.qkv.view().slice(3 * h, 3));
    if (recipe_.positions == Positions::Rope)
      rotate(d_qkv.slice(0, 2), angles_.data(), recipe_.shape.rotary_pairs(), -1);
    if (reads_table(layer)) {
      add_column_sums(d_weights.of_head(h).bias, d_qkv);
      look_up_backward(d.projected.view().slice(3 * h, 3), d_scales.data(), d_qkv,
                       model_.projected.view().slice(3 * h, 3), input_rows(scales.data()));
    } else {
      add_linear_gradient(d_weights.of_head(h), input, d_qkv);
      multiply(d_input_.view(), h == heads - 1 ? Write::Assign : Write::Add, d_qkv, turned.qkv[h]);
    }
  }
  if (!reads_table(layer))
    return normalise_backward(d_stream_.view(), Write::Add, d_input_, input, scales.data());
  // The norm's scale is s = (‖x‖²/width + ε)^−½ for a centred x, so ds/dx = −s³·x/width.
  const auto width = static_cast<float>(recipe_.shape.width());
  for (size_t t = 0; t < rows_; ++t) d_scales[t] *= -scales[t] * scales[t] * scales[t] / width;
  look_up(d_stream_, Write::Add, model_.parameters.embedding, input_rows(d_scales.data()), nullptr);
}

void Pass::mlp_forward(size_t layer) {
  const Layer& weights = model_.parameters.layers[layer];
  Kept& kept = layers_[layer];
  auto& [input, scales] = kept.mlp_input;
  normalise(input, scales.data(), stream_, kNormEpsilon);
  multiply(kept.hidden, Write::Assign, input, weights.up.linear.weight, weights.up.linear.bias);
  gelu(kept.hidden.view(), kept.slopes);
  multiply(stream_.view(), Write::Add, kept.hidden, weights.down.weight, weights.down.bias);
}

void Pass::mlp_backward(size_t layer, const Layer& d) {
  const Transposes::OfLayer& turned = transposes_.layers[layer];
  const Kept& kept = layers_[layer];
  const auto& [input, scales] = kept.mlp_input;
  add_linear_gradient(d.down, kept.hidden, d_stream_);
  multiply(d_hidden_.view(), Write::Assign, d_stream_, turned.down);
  gelu_backward(d_hidden_.view(), kept.slopes);
  add_linear_gradient(d.up.linear, input, d_hidden_);
  multiply(d_input_.view(), Write::Assign, d_hidden_, turned.up);
  normalise_backward(d_stream_.view(), Write::Add, d_input_, input, scales.data());
}

}  // namespace qkspec::train
