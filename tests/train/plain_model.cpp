#include "tests/train/plain_model.hpp"

#include <cmath>

namespace qkspec::test {
namespace {

using eig::Matrix;
using std::size_t;

Matrix affine(const Matrix& x, const Matrix& weight, const double* bias) {
  Matrix y = multiply(x, weight);
  for (size_t i = 0; i < y.values.size(); ++i) y.values[i] += bias[i % y.columns];
  return y;
}

void rotate(Matrix& x, size_t pairs) {
  for (size_t t = 0; t < pairs; ++t) {
    const double frequency =
        std::pow(10000.0, -static_cast<double>(t) / static_cast<double>(pairs));
    for (size_t i = 0; i < x.rows; ++i) {
      const double angle = static_cast<double>(i) * frequency;
      const double a = x(i, t);
      const double b = x(i, t + pairs);
      x(i, t) = a * std::cos(angle) - b * std::sin(angle);
      x(i, t + pairs) = b * std::cos(angle) + a * std::sin(angle);
    }
  }
}

Matrix causal_softmax(const Matrix& scores) {
  Matrix weights(scores.rows, scores.rows);
  for (size_t i = 0; i < scores.rows; ++i) {
    double sum = 0;
    for (size_t j = 0; j <= i; ++j) sum += weights(i, j) = std::exp(scores(i, j));
    for (size_t j = 0; j <= i; ++j) weights(i, j) /= sum;
  }
  return weights;
}

}  // namespace

PlainModel::PlainModel(const train::Parameters& layout, kernels::ConstPanels rotation)
    : values(layout.values.begin(), layout.values.end()),
      layout_(layout),
      arm_(layout.recipe.arm),
      shape_(layout.recipe.shape),
      rotation_(rotation.rows, rotation.rows) {
  for (size_t i = 0; i < rotation_.values.size(); ++i)
    rotation_.values[i] = rotation.at(i / rotation.rows, i % rotation.rows);
}

const double* PlainModel::vector(const float* in_layout) const {
  return values.data() + (in_layout - layout_.values.data());
}

Matrix PlainModel::matrix(kernels::ConstPanels panels) const {
  Matrix result(panels.rows, panels.columns());
  for (size_t i = 0; i < result.rows; ++i) {
    for (size_t j = 0; j < result.columns; ++j) result(i, j) = *vector(&panels.at(i, j));
  }
  return result;
}

Matrix PlainModel::key(const train::Layer& layer, size_t head) const {
  if (arm_ != train::Arm::Tied) return matrix(layer.key(head));
  Matrix tied = matrix(layer.query(head));
  for (size_t i = 1; i < tied.values.size(); i += 2) tied.values[i] *= -1;
  return tied;
}

Matrix PlainModel::norm(Matrix x, const train::NormedLinear& map) const {
  const auto width = static_cast<double>(x.columns);
  for (size_t i = 0; i < x.rows; ++i) {
    double mean = 0;
    double variance = 0;
    for (size_t j = 0; j < x.columns; ++j) mean += x(i, j) / width;
    for (size_t j = 0; j < x.columns; ++j) variance += (x(i, j) - mean) * (x(i, j) - mean) / width;
    for (size_t j = 0; j < x.columns; ++j) {
      x(i, j) = (x(i, j) - mean) / std::sqrt(variance + 1e-5) * vector(map.norm_gain)[j] +
                vector(map.norm_bias)[j];
    }
  }
  return x;
}

Matrix PlainModel::apply(const Matrix& x, const train::Linear& map) const {
  return affine(x, matrix(map.weight), vector(map.bias));
}

Matrix PlainModel::attend(const Matrix& x, const train::Layer& layer, PlainPass& pass) const {
  const Positions positions = layout_.recipe.positions;
  Matrix mixed(x.rows, x.columns);
  for (size_t h = 0; h < shape_.heads; ++h) {
    const double* bias = vector(layer.qkv.linear.bias) + 96 * h;
    Matrix q = affine(x, matrix(layer.query(h)), bias);
    Matrix k = affine(x, key(layer, h), bias + 32);
    const Matrix v = affine(x, matrix(layer.qkv.linear.weight.slice(3 * h + 2)), bias + 64);
    if (positions == Positions::Rope) {
      rotate(q, shape_.rotary_pairs());
      rotate(k, shape_.rotary_pairs());
    }
    const double slope = positions == Positions::Alibi ? alibi_slope(h, shape_.heads) : 0;
    Matrix scores = multiply(q, transposed(k));
    for (size_t i = 0; i < x.rows; ++i) {
      for (size_t j = 0; j < x.rows; ++j) {
        scores(i, j) = scores(i, j) / std::sqrt(32.0) +
                       slope * (static_cast<double>(j) - static_cast<double>(i));
      }
    }
    pass.attention.push_back(causal_softmax(scores));
    pass.scores.push_back(std::move(scores));
    const Matrix z = multiply(pass.attention.back(), v);
    for (size_t i = 0; i < z.values.size(); ++i) mixed(i / 32, 32 * h + i % 32) = z.values[i];
  }
  return mixed;
}

PlainPass PlainModel::forward(const train::Sequence& sequence) const {
  const Matrix table = matrix(layout_.embedding);
  Matrix x(std::min(sequence.tokens.size(), shape_.context), shape_.width());
  for (size_t i = 0; i < x.rows; ++i) {
    for (size_t j = 0; j < x.columns; ++j) {
      x(i, j) = table(sequence.tokens[i], j);
      if (layout_.recipe.positions == Positions::Ape)
        x(i, j) += table(layout_.first_position() + i, j);
    }
  }
  const auto add = [&](const Matrix& update) {
    for (size_t i = 0; i < x.values.size(); ++i) x.values[i] += update.values[i];
  };
  PlainPass pass;
  for (const train::Layer& layer : layout_.layers) {
    add(apply(attend(norm(x, layer.qkv), layer, pass), layer.out));
    if (!layout_.recipe.text) continue;
    Matrix hidden = apply(norm(x, layer.up), layer.up.linear);
    for (double& value : hidden.values) value *= std::erfc(-value / std::sqrt(2.0)) / 2;
    add(apply(hidden, layer.down));
  }
  const train::NormedLinear& last = layout_.unembedding;
  const Matrix logits = layout_.recipe.text ? multiply(norm(x, last), matrix(last.linear.weight))
                                            : apply(norm(x, last), last.linear);
  for (size_t i = 0; i + 1 < sequence.tokens.size(); ++i) {
    double sum = 0;
    for (size_t j = 0; j < shape_.vocabulary; ++j) sum += std::exp(logits(i, j));
    pass.losses.push_back(std::log(sum) - logits(i, sequence.tokens[i + 1]));
  }
  return pass;
}

std::vector<PlainPenalty> PlainModel::penalties() const {
  const size_t pairs = shape_.rotary_pairs();
  std::vector<PlainPenalty> result;
  if (arm_ == train::Arm::Free || arm_ == train::Arm::Tied) return result;
  for (size_t head = 0; head < shape_.all_heads(); ++head) {
    const train::Layer& layer = layout_.layers[head / shape_.heads];
    const Matrix q = matrix(layer.query(head % shape_.heads));
    Matrix k = key(layer, head % shape_.heads);
    if (arm_ == train::Arm::Placebo) k = multiply(rotation_, k);
    const Matrix m = multiply(q, transposed(k));
    PlainPenalty& penalty = result.emplace_back();
    for (size_t entry = 0; entry < m.values.size(); ++entry) {
      const size_t i = entry / m.columns;
      const size_t j = entry % m.columns;
      if (arm_ != train::Arm::Imag) {
        penalty.banned += (m(i, j) - m(j, i)) * (m(i, j) - m(j, i)) / 4;
        penalty.whole += m(i, j) * m(i, j);
      }
      for (size_t t = 0; arm_ == train::Arm::Imag && t < pairs; ++t) {
        const double real = q(i, t) * k(j, t) + q(i, t + pairs) * k(j, t + pairs);
        const double imaginary = q(i, t + pairs) * k(j, t) - q(i, t) * k(j, t + pairs);
        penalty.banned += imaginary * imaginary;
        penalty.whole += real * real + imaginary * imaginary;
      }
    }
  }
  return result;
}

}  // namespace qkspec::test
