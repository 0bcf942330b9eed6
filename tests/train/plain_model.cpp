#include "tests/train/plain_model.hpp"

#include <cmath>

namespace qkspec::test {
namespace {

using eig::Matrix;
using std::size_t;
using train::kHeads;
using train::kLength;
using train::kWidth;

Matrix affine(const Matrix& x, const Matrix& weight, const double* bias) {
  Matrix y = multiply(x, weight);
  for (size_t i = 0; i < y.values.size(); ++i) y.values[i] += bias[i % y.columns];
  return y;
}

void rotate(Matrix& x) {
  for (size_t t = 0; t < 16; ++t) {
    const double frequency = std::pow(10000.0, -static_cast<double>(t) / 16);
    for (size_t i = 0; i < x.rows; ++i) {
      const double angle = static_cast<double>(i) * frequency;
      const double a = x(i, t);
      const double b = x(i, t + 16);
      x(i, t) = a * std::cos(angle) - b * std::sin(angle);
      x(i, t + 16) = b * std::cos(angle) + a * std::sin(angle);
    }
  }
}

Matrix causal_softmax(const Matrix& scores) {
  Matrix weights(kLength, kLength);
  for (size_t i = 0; i < kLength; ++i) {
    double sum = 0;
    for (size_t j = 0; j <= i; ++j) sum += weights(i, j) = std::exp(scores(i, j));
    for (size_t j = 0; j <= i; ++j) weights(i, j) /= sum;
  }
  return weights;
}

}  // namespace

PlainModel::PlainModel(const train::Parameters& layout, train::Arm arm,
                       kernels::ConstPanels rotation)
    : values(layout.values.begin(), layout.values.end()),
      layout_(layout),
      arm_(arm),
      rotation_(kWidth, kWidth) {
  for (size_t i = 0; i < rotation_.values.size(); ++i) {
    rotation_.values[i] = rotation.at(i / kWidth, i % kWidth);
  }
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
  for (size_t i = 0; i < x.rows; ++i) {
    double mean = 0;
    double variance = 0;
    for (size_t j = 0; j < kWidth; ++j) mean += x(i, j) / kWidth;
    for (size_t j = 0; j < kWidth; ++j) variance += (x(i, j) - mean) * (x(i, j) - mean) / kWidth;
    for (size_t j = 0; j < kWidth; ++j) {
      x(i, j) = (x(i, j) - mean) / std::sqrt(variance + 1e-5) * vector(map.norm_gain)[j] +
                vector(map.norm_bias)[j];
    }
  }
  return x;
}

PlainPass PlainModel::forward(const train::Sequence& sequence) const {
  const Positions positions = layout_.positions;
  const Matrix table = matrix(layout_.embedding);
  Matrix x(kLength, kWidth);
  for (size_t i = 0; i < kLength; ++i) {
    for (size_t j = 0; j < kWidth; ++j) {
      x(i, j) = table(sequence.tokens[i], j) + (positions == Positions::Ape ? table(64 + i, j) : 0);
    }
  }
  PlainPass pass;
  for (const train::Layer& layer : layout_.layers) {
    const Matrix input = norm(x, layer.qkv);
    Matrix mixed(kLength, kWidth);
    for (size_t h = 0; h < kHeads; ++h) {
      const double* bias = vector(layer.qkv.linear.bias) + 96 * h;
      Matrix q = affine(input, matrix(layer.query(h)), bias);
      Matrix k = affine(input, key(layer, h), bias + 32);
      const Matrix v = affine(input, matrix(layer.qkv.linear.weight.slice(3 * h + 2)), bias + 64);
      if (positions == Positions::Rope) {
        rotate(q);
        rotate(k);
      }
      const double slope = positions == Positions::Alibi ? std::pow(0.25, h + 1) : 0;
      Matrix scores = multiply(q, transposed(k));
      for (size_t i = 0; i < kLength; ++i) {
        for (size_t j = 0; j < kLength; ++j) {
          scores(i, j) = scores(i, j) / std::sqrt(32.0) +
                         slope * (static_cast<double>(j) - static_cast<double>(i));
        }
      }
      pass.attention.push_back(causal_softmax(scores));
      pass.scores.push_back(std::move(scores));
      const Matrix z = multiply(pass.attention.back(), v);
      for (size_t i = 0; i < z.values.size(); ++i) mixed(i / 32, 32 * h + i % 32) = z.values[i];
    }
    const Matrix out = affine(mixed, matrix(layer.out.weight), vector(layer.out.bias));
    for (size_t i = 0; i < x.values.size(); ++i) x.values[i] += out.values[i];
  }
  const train::NormedLinear& last = layout_.unembedding;
  const Matrix logits = affine(norm(x, last), matrix(last.linear.weight), vector(last.linear.bias));
  for (size_t i = 0; i + 1 < kLength; ++i) {
    double sum = 0;
    for (size_t j = 0; j < logits.columns; ++j) sum += std::exp(logits(i, j));
    pass.losses.push_back(std::log(sum) - logits(i, sequence.tokens[i + 1]));
  }
  return pass;
}

std::vector<PlainPenalty> PlainModel::penalties() const {
  std::vector<PlainPenalty> result;
  if (arm_ == train::Arm::Free || arm_ == train::Arm::Tied) return result;
  for (size_t head = 0; head < train::kAllHeads; ++head) {
    const train::Layer& layer = layout_.layers[head / kHeads];
    const Matrix q = matrix(layer.query(head % kHeads));
    Matrix k = key(layer, head % kHeads);
    if (arm_ == train::Arm::Placebo) k = multiply(rotation_, k);
    const Matrix m = multiply(q, transposed(k));
    PlainPenalty& penalty = result.emplace_back();
    for (size_t entry = 0; entry < m.values.size(); ++entry) {
      const size_t i = entry / kWidth;
      const size_t j = entry % kWidth;
      if (arm_ != train::Arm::Imag) {
        penalty.banned += (m(i, j) - m(j, i)) * (m(i, j) - m(j, i)) / 4;
        penalty.whole += m(i, j) * m(i, j);
      }
      for (size_t t = 0; arm_ == train::Arm::Imag && t < 16; ++t) {
        const double real = q(i, t) * k(j, t) + q(i, t + 16) * k(j, t + 16);
        const double imaginary = q(i, t + 16) * k(j, t) - q(i, t) * k(j, t + 16);
        penalty.banned += imaginary * imaginary;
        penalty.whole += real * real + imaginary * imaginary;
      }
    }
  }
  return result;
}

}  // namespace qkspec::test
