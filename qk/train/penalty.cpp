// M is as wide as the model, and is never formed: every penalty and gradient follows from the 32 ×
// 32 matrices Gq = WqᵀWq, Gk = WkᵀWk and C = WkᵀWq.
#include "qk/train/penalty.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "qk/train/data/batch.hpp"
#include "stats/random.hpp"

namespace qkspec::train {
namespace {

using kernels::ConstPanels;
using kernels::Panels;
using kernels::Write;
using std::size_t;

constexpr double kDenominatorFloor = 1e-8;

// One head's weights, and the gradients to add to.
struct Head {
  ConstPanels query;
  ConstPanels key;
  Panels d_query;
  Panels d_key;
};

double weight_of_head(const Recipe& recipe) {
  return recipe.variant.weight / static_cast<double>(recipe.shape.all_heads());
}

Matrix gram(ConstPanels a, ConstPanels b) {
  Matrix product(kHeadWidth, kHeadWidth);
  add_transposed_product(product.view(), a, b);
  return product;
}

void add_product(Panels out, ConstPanels weight, Panels mix, double factor) {
  for (size_t i = 0; i < mix.size(); ++i) mix.data[i] *= static_cast<float>(factor);
  multiply(out, Write::Add, weight, mix);
}

double inner(ConstPanels a, ConstPanels b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += static_cast<double>(a.data[i]) * b.data[i];
  return sum;
}

// ‖(M − Mᵀ)/2‖² = (tr(Gq·Gk) − tr(C²))/2, with gradients Wq·Gk − Wk·Cᵀ and Wk·Gq − Wq·C.
// The denominator tr(Gq·Gk) has the gradients 2·Wq·Gk and 2·Wk·Gq.
double penalise_asymmetry(const Head& head, const Recipe& recipe) {
  Matrix gq = gram(head.query, head.query);
  Matrix gk = gram(head.key, head.key);
  Matrix core = gram(head.key, head.query);
  Matrix core_transposed = gram(head.query, head.key);
  const double square_norm = inner(gq, gk);
  const double denominator = square_norm + kDenominatorFloor;
  const double value = (square_norm - inner(core, core_transposed)) / 2 / denominator;
  const double factor = weight_of_head(recipe) / denominator;
  const double shrink =
      recipe.variant.denominator == Denominator::Live ? (1 - 2 * value) * factor : factor;
  add_product(head.d_query, head.query, gk, shrink);
  add_product(head.d_query, head.key, core_transposed, -factor);
  add_product(head.d_key, head.key, gq, shrink);
  add_product(head.d_key, head.query, core, -factor);
  return value;
}

// For a pair with columns a, c in Wq and b, e in Wk:
// ‖Im‖² = cc·bb + aa·ee − 2·ac·be, and ‖Re‖² + ‖Im‖² = (aa + cc)(bb + ee).
double penalise_phase(const Head& head, const Recipe& recipe) {
  const size_t pairs = recipe.shape.rotary_pairs();
  const Matrix gq = gram(head.query, head.query);
  const Matrix gk = gram(head.key, head.key);
  const ConstPanels q = gq;
  const ConstPanels k = gk;
  // The gradient of Wq is 2·Wq times the adjugates of Gk's 2 × 2 blocks, and likewise for Wk.
  Matrix for_query(kHeadWidth, kHeadWidth);
  Matrix for_key(kHeadWidth, kHeadWidth);
  double denominator = kDenominatorFloor;
  for (size_t t = 0; t < pairs; ++t) {
    const size_t u = t + pairs;
    denominator += static_cast<double>(q.at(t, t) + q.at(u, u)) * (k.at(t, t) + k.at(u, u));
    for (const auto& [adjugate, g] :
         {std::pair{for_query.view(), k}, std::pair{for_key.view(), q}}) {
      adjugate.at(t, t) = g.at(u, u);
      adjugate.at(u, u) = g.at(t, t);
      adjugate.at(t, u) = adjugate.at(u, t) = -g.at(t, u);
    }
  }
  const double value = inner(gq, for_query) / denominator;
  // The denominator's gradient has the blocks' traces in place of their adjugates.
  for (size_t t = 0; recipe.variant.denominator == Denominator::Live && t < pairs; ++t) {
    const size_t u = t + pairs;
    for (const Panels adjugate : {for_query.view(), for_key.view()}) {
      const auto part = static_cast<float>(value * (adjugate.at(t, t) + adjugate.at(u, u)));
      adjugate.at(t, t) -= part;
      adjugate.at(u, u) -= part;
    }
  }
  const double factor = 2 * weight_of_head(recipe) / denominator;
  add_product(head.d_query, head.query, for_query, factor);
  add_product(head.d_key, head.key, for_key, factor);
  return value;
}

float tie_sign(size_t index) { return index % 2 == 0 ? 1.0F : -1.0F; }

// Gram–Schmidt on Gaussian rows is uniform over the orthogonal matrices.
void draw_orthogonal(Panels out, stats::Random random) {
  const size_t width = out.rows;
  std::vector<std::vector<double>> rows(width, std::vector<double>(width));
  for (size_t i = 0; i < width; ++i) {
    auto& row = rows[i];
    random.fill_normal(row);
    for (size_t earlier = 0; earlier < i; ++earlier) {
      const double overlap = std::inner_product(row.begin(), row.end(), rows[earlier].begin(), 0.0);
      for (size_t j = 0; j < width; ++j) row[j] -= overlap * rows[earlier][j];
    }
    const double norm = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
    for (size_t j = 0; j < width; ++j) out.at(i, j) = static_cast<float>(row[j] /= norm);
  }
}

}  // namespace

Constraint::Constraint(const Recipe& recipe)
    : recipe_(recipe), rotation_(0, 0), inverse_rotation_(0, 0) {
  if (recipe_.arm != Arm::Placebo) return;
  rotation_ = inverse_rotation_ = Matrix(recipe.shape.width(), recipe.shape.width());
  draw_orthogonal(rotation_, stats::Random(recipe.seed, kPlaceboStream));
  transpose(inverse_rotation_.view(), rotation_);
}

double Constraint::apply(const Parameters& parameters, Parameters& gradient) const {
  const Shape& shape = recipe_.shape;
  double sum = 0;
  for (size_t l = 0; l < shape.layers; ++l) {
    for (size_t h = 0; h < shape.heads; ++h) {
      const Head head{parameters.layers[l].query(h), parameters.layers[l].key(h),
                      gradient.layers[l].query(h), gradient.layers[l].key(h)};
      if (recipe_.arm == Arm::Sym) sum += penalise_asymmetry(head, recipe_);
      if (recipe_.arm == Arm::Imag) sum += penalise_phase(head, recipe_);
      if (recipe_.arm == Arm::Placebo) {
        Matrix turned(shape.width(), kHeadWidth);
        Matrix d_turned(shape.width(), kHeadWidth);
        multiply(turned, Write::Assign, rotation_, head.key);
        sum += penalise_asymmetry({head.query, turned, head.d_query, d_turned}, recipe_);
        multiply(head.d_key, Write::Add, inverse_rotation_, d_turned);
      }
      for (size_t i = 0; recipe_.arm == Arm::Tied && i < head.key.size(); ++i) {
        head.d_query.data[i] += tie_sign(i) * std::exchange(head.d_key.data[i], 0.0F);
      }
      if (recipe_.variant.qk_bias == QkBias::Off) {
        std::fill_n(gradient.layers[l].of_head(h).bias, 2 * kHeadWidth, 0.0F);
      }
    }
  }
  return sum / static_cast<double>(shape.all_heads());
}

void Constraint::enforce(Parameters& parameters) const {
  if (recipe_.arm != Arm::Tied) return;
  for (const Layer& layer : parameters.layers) {
    for (size_t h = 0; h < recipe_.shape.heads; ++h) {
      const Panels query = layer.query(h);
      for (size_t i = 0; i < query.size(); ++i) layer.key(h).data[i] = tie_sign(i) * query.data[i];
    }
  }
}

}  // namespace qkspec::train
