// The model in float64, straight from its definition: nothing folded, tiled or tabulated.
#pragma once

#include "qk/eig/dense.hpp"
#include "qk/train/data/batch.hpp"
#include "qk/train/penalty.hpp"

namespace qkspec::test {

struct PlainPass {
  std::vector<double> losses;
  std::vector<eig::Matrix> scores;     // a head
  std::vector<eig::Matrix> attention;  // a head
};

/// A head's penalty is banned/whole.
struct PlainPenalty {
  double banned = 0;
  double whole = 0;
};

class PlainModel {
 public:
  PlainModel(const train::Parameters& layout, kernels::ConstPanels rotation);

  [[nodiscard]] PlainPass forward(const train::Sequence& sequence) const;
  [[nodiscard]] std::vector<PlainPenalty> penalties() const;

  /// In the order of Parameters::values.
  std::vector<double> values;

 private:
  [[nodiscard]] eig::Matrix matrix(kernels::ConstPanels panels) const;
  [[nodiscard]] eig::Matrix key(const train::Layer& layer, std::size_t head) const;
  [[nodiscard]] const double* vector(const float* in_layout) const;
  [[nodiscard]] eig::Matrix norm(eig::Matrix x, const train::NormedLinear& map) const;

  [[nodiscard]] eig::Matrix apply(const eig::Matrix& x, const train::Linear& map) const;
  [[nodiscard]] eig::Matrix attend(const eig::Matrix& x, const train::Layer& layer,
                                   PlainPass& pass) const;

  const train::Parameters& layout_;
  train::Arm arm_;
  train::Shape shape_;
  eig::Matrix rotation_;
};

}  // namespace qkspec::test
