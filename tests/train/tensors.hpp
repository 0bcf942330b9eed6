#pragma once

#include <string>

#include "qk/train/parameters.hpp"

namespace qkspec::test {

/// A matrix, or a vector as one row, under PyTorch's name for it.
struct NamedTensor {
  std::string name;
  kernels::Panels panels;
};

inline std::vector<NamedTensor> named_tensors(const train::Parameters& parameters) {
  std::vector<NamedTensor> tensors{{"embedding", parameters.embedding}};
  const auto add_linear = [&](const std::string& name, const train::Linear& map) {
    tensors.push_back({name + ".weight", map.weight});
    tensors.push_back({name + ".bias", {map.bias, 1, map.weight.count}});
  };
  const auto add_norm = [&](const std::string& name, const train::NormedLinear& map) {
    tensors.push_back({name + ".weight", {map.norm_gain, 1, train::kHeads}});
    tensors.push_back({name + ".bias", {map.norm_bias, 1, train::kHeads}});
  };
  for (std::size_t l = 0; l < train::kLayers; ++l) {
    const std::string prefix = "layers." + std::to_string(l);
    add_norm(prefix + ".norm", parameters.layers[l].qkv);
    add_linear(prefix + ".qkv", parameters.layers[l].qkv.linear);
    add_linear(prefix + ".out", parameters.layers[l].out);
  }
  add_norm("norm", parameters.unembedding);
  add_linear("unembedding", parameters.unembedding.linear);
  return tensors;
}

}  // namespace qkspec::test
