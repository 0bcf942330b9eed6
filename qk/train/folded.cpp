#include "qk/train/folded.hpp"

#include <algorithm>
#include <array>

#include "qk/support/parallel.hpp"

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
    const float mean = total(sums) / static_cast<float>(matrix.columns());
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
    for (size_t i = 0; i < weight.rows; ++i) {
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
  for (size_t i = 0; i < map.linear.weight.rows; ++i) {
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

bool table_is_small(const Parameters& parameters) {
  const Shape& shape = parameters.recipe.shape;
  return 8 * parameters.embedding.rows <= shape.batch * shape.context;
}

// Copies from the gain of `first` to the end of `last`.
void copy_part(Parameters& to, const Parameters& from, const NormedLinear& first,
               const Linear& last) {
  const float* start = first.norm_gain;
  const float* end = last.bias + last.weight.columns();
  std::copy(start, end, to.values.begin() + (start - from.values.data()));
}

}  // namespace

Folded::Folded(const Recipe& recipe)
    : parameters(recipe),
      projected(table_is_small(parameters) ? parameters.embedding.rows : 0,
                3 * recipe.shape.width()) {}

Transposes::Transposes(const Recipe& recipe)
    : unembedding(padded(recipe.shape.vocabulary), recipe.shape.width()) {
  const size_t width = recipe.shape.width();
  layers.assign(
      recipe.shape.layers,
      {std::vector(recipe.shape.heads, Matrix(3 * kHeadWidth, width)), Matrix(width, width),
       Matrix(recipe.mlp_width(), width), Matrix(width, recipe.mlp_width())});
}

void fold(Folded& folded, Transposes& transposes, const Parameters& parameters) {
  Parameters& result = folded.parameters;
  const bool has_mlp = parameters.recipe.mlp_width() > 0;
  parallel_for(result.layers.size() + 2, [&](size_t l, size_t) {
    if (l == result.layers.size()) {
      copy_part(result, parameters, parameters.unembedding, parameters.unembedding.linear);
      fold_norm(result.unembedding);
      transpose(transposes.unembedding, result.unembedding.linear.weight);
    } else if (l > result.layers.size()) {
      std::copy_n(parameters.embedding.data, result.embedding.size(), result.embedding.data);
      centre_rows(result.embedding);
    } else {
      const Layer& source = parameters.layers[l];
      const Layer& layer = result.layers[l];
      Transposes::OfLayer& turned = transposes.layers[l];
      copy_part(result, parameters, source.qkv, has_mlp ? source.down : source.out);
      fold_norm(layer.qkv);
      fold_norm(layer.up);
      for (size_t h = 0; h < turned.qkv.size(); ++h)
        transpose(turned.qkv[h], layer.of_head(h).weight);
      transpose(turned.out, layer.out.weight);
      if (!has_mlp) return;
      transpose(turned.up, layer.up.linear.weight);
      transpose(turned.down, layer.down.weight);
    }
  });
  if (folded.projects_table())
    multiply(folded.projected, Write::Assign, result.embedding, result.layers[0].qkv.linear.weight);
}

void fold_backward(Folded& d, const Folded& folded, const Transposes& transposes,
                   const Parameters& parameters) {
  const Parameters& gradient = d.parameters;
  if (folded.projects_table()) {
    const Panels d_projected = d.projected;
    add_transposed_product(gradient.layers[0].qkv.linear.weight, folded.parameters.embedding,
                           d_projected);
    for (size_t h = 0; h < parameters.recipe.shape.heads; ++h)
      multiply(gradient.embedding, Write::Add, d_projected.slice(3 * h, 3),
               transposes.layers[0].qkv[h]);
  }
  parallel_for(gradient.layers.size() + 2, [&](size_t l, size_t) {
    if (l == gradient.layers.size()) {
      fold_norm_backward(gradient.unembedding, parameters.unembedding);
    } else if (l > gradient.layers.size()) {
      centre_rows(gradient.embedding);
    } else {
      fold_norm_backward(gradient.layers[l].qkv, parameters.layers[l].qkv);
      fold_norm_backward(gradient.layers[l].up, parameters.layers[l].up);
    }
  });
  for (const Tensor& tensor : gradient.tensors) {
    if (tensor.role == Role::Zero) std::ranges::fill(tensor.values(), 0.0F);
  }
}

}  // namespace qkspec::train
