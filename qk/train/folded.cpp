#include "qk/train/folded.hpp"

#include <algorithm>

namespace qkspec::train {
namespace {

using kernels::Panels;
using kernels::Write;
using std::size_t;
using Lanes = std::array<float, kHeadWidth>;

float total(const Lanes& lanes) {
  float sum = 0;
  for (const float lane : lanes) sum += lane;
  return sum;
}

// Its own backward pass, being an orthogonal projection.
void centre_rows(Panels matrix) {
  for (size_t i = 0; i < matrix.rows; ++i) {
    Lanes sums{};
    for (size_t p = 0; p < matrix.count; ++p) {
      for (size_t c = 0; c < kHeadWidth; ++c) sums[c] += matrix.row(p, i)[c];
    }
    const float mean = total(sums) / static_cast<float>(kWidth);
    for (size_t p = 0; p < matrix.count; ++p) {
      for (size_t c = 0; c < kHeadWidth; ++c) matrix.row(p, i)[c] -= mean;
    }
  }
}

// W ← diag(gain)·W and b ← b + norm_bias·W.
void fold_norm(const NormedLinear& map) {
  const Panels weight = map.linear.weight;
  for (size_t p = 0; p < weight.count; ++p) {
    float* bias = map.linear.bias + p * kHeadWidth;
    for (size_t i = 0; i < kWidth; ++i) {
      float* row = weight.row(p, i);
      const float gain = map.norm_gain[i];
      const float shift = map.norm_bias[i];
      for (size_t c = 0; c < kHeadWidth; ++c) bias[c] += shift * row[c];
      for (size_t c = 0; c < kHeadWidth; ++c) row[c] *= gain;
    }
  }
}

// In place: `d` arrives as the gradient of the folded map.
void fold_norm_backward(const NormedLinear& d, const NormedLinear& map) {
  for (size_t i = 0; i < kWidth; ++i) {
    Lanes d_gain{};
    Lanes d_shift{};
    const float gain = map.norm_gain[i];
    const float shift = map.norm_bias[i];
    for (size_t p = 0; p < map.linear.weight.count; ++p) {
      const float* row = map.linear.weight.row(p, i);
      const float* d_bias = d.linear.bias + p * kHeadWidth;
      float* d_row = d.linear.weight.row(p, i);
      for (size_t c = 0; c < kHeadWidth; ++c) {
        d_gain[c] += row[c] * d_row[c];
        d_shift[c] += row[c] * d_bias[c];
        d_row[c] = gain * d_row[c] + shift * d_bias[c];
      }
    }
    d.norm_gain[i] = total(d_gain);
    d.norm_bias[i] = total(d_shift);
  }
}

}  // namespace

Folded::Folded(Positions positions)
    : parameters(positions), projected(parameters.embedding.rows, 3 * kWidth) {}

Transposes::Transposes()
    : qkv(kAllHeads, Matrix(3 * kHeadWidth, kWidth)),
      out(kLayers, Matrix(kWidth, kWidth)),
      unembedding(kSymbols, kWidth) {}

void fold(Folded& folded, Transposes& transposes, const Parameters& parameters) {
  Parameters& result = folded.parameters;
  std::copy(parameters.values.begin(), parameters.values.end(), result.values.begin());
  centre_rows(result.embedding);
  for (size_t l = 0; l < kLayers; ++l) {
    const Layer& layer = result.layers[l];
    fold_norm(layer.qkv);
    for (size_t h = 0; h < kHeads; ++h) {
      transpose(transposes.qkv[l * kHeads + h], layer.qkv.linear.weight.slice(3 * h, 3));
    }
    transpose(transposes.out[l], layer.out.weight);
  }
  fold_norm(result.unembedding);
  transpose(transposes.unembedding, result.unembedding.linear.weight);
  multiply(folded.projected, Write::Assign, result.embedding, result.layers[0].qkv.linear.weight);
}

void fold_backward(Parameters& gradient, Folded& d_folded, const Folded& folded,
                   const Transposes& transposes, const Parameters& parameters) {
  const Parameters& d = d_folded.parameters;
  const Panels d_projected = d_folded.projected;
  add_transposed_product(d.layers[0].qkv.linear.weight, folded.parameters.embedding, d_projected);
  for (size_t h = 0; h < kHeads; ++h) {
    multiply(d.embedding, Write::Add, d_projected.slice(3 * h, 3), transposes.qkv[h]);
  }
  std::copy(d.values.begin(), d.values.end(), gradient.values.begin());
  centre_rows(gradient.embedding);
  for (size_t l = 0; l < kLayers; ++l) {
    fold_norm_backward(gradient.layers[l].qkv, parameters.layers[l].qkv);
  }
  fold_norm_backward(gradient.unembedding, parameters.unembedding);
}

}  // namespace qkspec::train
