// What a model family comes down to. Each file under families/ fills this in from a config, and
// nothing outside this folder knows one family from another.
#pragma once

#include "qk/checkpoint/config.hpp"
#include "qk/support/positions.hpp"

namespace qkspec::checkpoint {

/// Module names, without ".weight". Those within a layer follow `layer` and its index.
struct TensorNames {
  std::string prefix{};  // which files may leave out
  std::string tokens{};
  std::string final_norm{};
  std::string unembedding = "lm_head";
  std::string layer{};
  std::string attention_norm{};
  std::string fused_qkv{};
  std::string out{};
};

struct Architecture {
  std::string family{};
  std::size_t width = 0;
  std::size_t heads = 0;
  std::size_t layers = 0;
  std::size_t head_width = 0;  // 0 for width/heads
  Positions positions = Positions::Ape;
  bool tied = true;
  /// Whether a layer's matrices are stored [input, output], against PyTorch's custom.
  bool stored_transposed = false;
  TensorNames names{};
};

/// Dispatches on `model_type`. Other families and quantised models are refused by name.
Architecture describe(const Config& config);

}  // namespace qkspec::checkpoint
