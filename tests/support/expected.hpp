// What transformers makes of the tiny models under fixtures/models.
#pragma once

#include "qk/checkpoint/safetensors.hpp"
#include "qk/forward/stream.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {

inline Path tiny_model(const std::string& name) {
  return source_path("tests/fixtures/models/" + name);
}

class Expected {
 public:
  explicit Expected(const Path& file)
      : bytes_(read_file(file)), tensors_(checkpoint::parse_safetensors(bytes_, file)) {
    for (const double token : (*this)["tokens"].values)
      tokens.push_back(static_cast<forward::Token>(token));
  }

  [[nodiscard]] bool has(const std::string& name) const { return tensors_.contains(name); }
  /// "logits"; "attention", a row for each layer, head and query; or the losses after a removal.
  eig::Matrix operator[](const std::string& name) const {
    const checkpoint::Tensor& t = tensors_.at(name);
    return spectra::to_matrix(
        {t.data, checkpoint::Type::F32, t.shape[0], t.shape[1], t.shape[1], 1});
  }

  forward::Sequence tokens;

 private:
  std::string bytes_;
  checkpoint::Tensors tensors_;
};

}  // namespace qkspec::test
