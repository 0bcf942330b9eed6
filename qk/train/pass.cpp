#include "qk/train/pass.hpp"

#include <cmath>
#include <numeric>

#include "qk/support/positions.hpp"

namespace qkspec::train {
namespace {

using kernels::AttentionWeights;
using kernels::ConstPanels;
using kernels::kNearOffsets;
using kernels::Lookup;
using kernels::Panels;
using kernels::Write;
using std::size_t;

constexpr std::array<float, kHeads> kAlibiSlopes{1.0F / 4, 1.0F / 16, 1.0F / 64, 1.0F / 256};

const float* rotary_angles() {
  static const Aligned<float> table = [] {
    constexpr size_t kPairs = kHeadWidth / 2;
    const std::vector<double> frequencies = rotary_frequencies(kRotaryBase, kHeadWidth);
    Aligned<float> angles(kLength * kHeadWidth);
    for (size_t i = 0; i < kLength; ++i) {
      for (size_t t = 0; t < kPairs; ++t) {
        const double angle = static_cast<double>(i) * frequencies[t];
        angles[i * kHeadWidth + t] = static_cast<float>(std::cos(angle));
        angles[i * kHeadWidth + kPairs + t] = static_cast<float>(std::sin(angle));
      }
    }
    return angles;
  }();
  return table.data();
}

Lookup input_rows(const Parameters& parameters, const Sequence& sequence, const float* scales) {
  return {sequence.tokens.data(), parameters.positions == Positions::Ape ? kSymbols : 0, scales};
}

Linear head_part(const Layer& layer, size_t head) {
  return {layer.qkv.linear.weight.slice(3 * head, 3),
          layer.qkv.linear.bias + 3 * head * kHeadWidth};
}

void add_linear_gradient(const Linear& d, ConstPanels input, ConstPanels d_output) {
  add_transposed_product(d.weight, input, d_output);
  add_column_sums(d.bias, d_output);
}

}  // namespace

Pass::Pass()
    : stream_(kLength, kWidth),
      normalised_(kLength, kWidth),
      qkv_(kLayers, Matrix(kLength, 3 * kWidth)),
      mixed_(kLayers, Matrix(kLength, kWidth)),
      logits_(kLength, kSymbols),
      d_stream_(kLength, kWidth),
      d_mixed_(kLength, 2 * kHeadWidth),
      d_qkv_(kLength, 3 * kHeadWidth),
      weights_(kAllHeads * AttentionWeights::size(kLength)),
      inverse_sums_(kAllHeads * kLength),
      near_scores_(kAllHeads * kLength * kNearOffsets) {}

AttentionWeights Pass::attention(size_t head) {
  return {&weights_[head * AttentionWeights::size(kLength)], &inverse_sums_[head * kLength]};
}

float Pass::near_score(size_t head, size_t query, size_t back) const {
  return near_scores_[(head * kLength + query) * kNearOffsets + back];
}

double Pass::mean_score_ahead(size_t head, size_t first_query, size_t ahead) const {
  const ConstPanels qkv = qkv_[head / kHeads].view().slice(3 * (head % kHeads), 3);
  std::array<float, kHeadWidth> sums{};
  for (size_t t = first_query; t + ahead < kLength; ++t) {
    const float* query = qkv.row(0, t);
    const float* key = qkv.row(1, t + ahead);
    for (size_t c = 0; c < kHeadWidth; ++c) sums[c] += query[c] * key[c];
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0) / std::sqrt(double{kHeadWidth}) /
         static_cast<double>(kLength - ahead - first_query);
}

void Pass::forward(const Folded& model, const Sequence& sequence, float weight, bool keep_scores) {
  const Parameters& p = model.parameters;
  look_up(stream_, Write::Assign, p.embedding, input_rows(p, sequence, nullptr), nullptr);
  for (size_t l = 0; l < kLayers; ++l) {
    normalise(l == 0 ? Panels{} : normalised_.view(), scales_[l].data(), stream_, kNormEpsilon);
    for (size_t h = 0; h < kHeads; ++h) {
      const size_t head = l * kHeads + h;
      const Panels qkv = qkv_[l].view().slice(3 * h, 3);
      const Linear part = head_part(p.layers[l], h);
      if (l == 0) {
        look_up(qkv, Write::Assign, model.projected.view().slice(3 * h, 3),
                input_rows(p, sequence, scales_[0].data()), part.bias);
      } else {
        multiply(qkv, Write::Assign, normalised_, part.weight, part.bias);
      }
      if (p.positions == Positions::Rope) rotate(qkv.slice(0, 2), rotary_angles(), 1);
      attend(mixed_[l].view().slice(h), attention(head), qkv,
             p.positions == Positions::Alibi ? kAlibiSlopes[h] : 0,
             keep_scores ? &near_scores_[head * kLength * kNearOffsets] : nullptr);
    }
    multiply(stream_.view(), Write::Add, mixed_[l], p.layers[l].out.weight, p.layers[l].out.bias);
  }
  normalise(stream_.view(), scales_[kLayers].data(), stream_, kNormEpsilon);
  multiply(logits_, Write::Assign, stream_, p.unembedding.linear.weight, p.unembedding.linear.bias);
  cross_entropy(logits_.view(), losses_.data(), sequence.tokens.data(), weight);
}

void Pass::backward(Folded& d, const Folded& model, const Transposes& transposes,
                    const Sequence& sequence) {
  const Parameters& p = model.parameters;
  add_linear_gradient(d.parameters.unembedding.linear, stream_, logits_);
  multiply(d_stream_.view(), Write::Assign, logits_, transposes.unembedding);
  normalise_backward(d_stream_.view(), Write::Assign, d_stream_, stream_, scales_[kLayers].data());

  const Panels d_normalised = stream_;  // the stream is not read again
  PerPosition d_scales{};
  for (size_t l = kLayers; l-- > 0;) {
    add_linear_gradient(d.parameters.layers[l].out, mixed_[l], d_stream_);
    for (size_t h = kHeads; h-- > 0;) {
      const size_t head = l * kHeads + h;
      const Panels d_qkv = d_qkv_;
      const Linear d_part = head_part(d.parameters.layers[l], h);
      // Two heads at a time, since products run fastest on pairs of panels.
      if (h % 2 == 1)
        multiply(d_mixed_, Write::Assign, d_stream_, transposes.out[l].view().slice(h - 1, 2));
      attend_backward(d_qkv, d_mixed_.view().slice(h % 2), mixed_[l].view().slice(h),
                      attention(head), qkv_[l].view().slice(3 * h, 3));
      if (p.positions == Positions::Rope) rotate(d_qkv.slice(0, 2), rotary_angles(), -1);
      if (l == 0) {
        add_column_sums(d_part.bias, d_qkv);
        look_up_backward(d.projected.view().slice(3 * h, 3), d_scales.data(), d_qkv,
                         model.projected.view().slice(3 * h, 3),
                         input_rows(p, sequence, scales_[0].data()));
      } else {
        add_linear_gradient(d_part, normalised_, d_qkv);
        multiply(d_normalised, h == kHeads - 1 ? Write::Assign : Write::Add, d_qkv,
                 transposes.qkv[head]);
      }
    }
    if (l > 0)
      normalise_backward(d_stream_, Write::Add, d_normalised, normalised_, scales_[l].data());
  }

  // The first norm's scale is s = (‖x‖²/128 + ε)^−½ for a centred x, so ds/dx = −s³·x/128.
  for (size_t t = 0; t < kLength; ++t) {
    const float s = scales_[0][t];
    d_scales[t] *= -s * s * s / kWidth;
  }
  look_up(d_stream_, Write::Add, p.embedding, input_rows(p, sequence, d_scales.data()), nullptr);
  look_up_backward(d.parameters.embedding, nullptr, d_stream_, p.embedding,
                   input_rows(p, sequence, nullptr));
}

}  // namespace qkspec::train
