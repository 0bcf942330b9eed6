// What a model family comes down to. Each reader under families/ fills this in from a config, and
// nothing outside this folder knows one family from another.
#pragma once

#include "qk/checkpoint/config.hpp"
#include "qk/support/activation.hpp"
#include "qk/support/positions.hpp"

namespace qkspec::checkpoint {

/// Module names, without ".weight". Those after `layer` follow it and its index. An empty name is a
/// part that the family does not have.
struct TensorNames {
  std::string prefix{};  // which files may leave out
  std::string tokens{};
  std::string position_table{};
  std::string embedding_norm{};
  std::string final_norm{};
  std::string unembedding = "lm_head";
  std::string layer{};
  std::string attention_norm{};
  std::string fused_qkv{};
  std::string query{};
  std::string key{};
  std::string value{};
  std::string query_norm{};  // within each head
  std::string key_norm{};
  std::string out{};
  std::string attention_output_norm{};
  std::string mlp_norm{};
  std::string gate{};
  std::string up{};
  std::string down{};
  std::string mlp_output_norm{};
};

enum class NormKind {
  Layer,
  LayerWithoutParameters,
  Rms,
  RmsAroundOne,  // the gain is 1 + the stored weight
};

enum class Residual {
  Sequential,
  Parallel,  // attention and the MLP read the same input
  FromNorm,  // sequential, but each skip path starts at the norm's output
};

struct Architecture {
  std::string family{};
  std::size_t width = 0;
  std::size_t heads = 0;
  std::size_t layers = 0;
  std::size_t key_heads = 0;   // 0 for as many as heads
  std::size_t head_width = 0;  // 0 for width/heads
  std::size_t mlp_width = 0;   // 0 for 4·width

  Positions positions = Positions::Ape;
  std::size_t first_position_row = 0;
  std::size_t longest_sequence = SIZE_MAX;  // apart from the position table's limit
  Rotary rotary{};

  NormKind norm = NormKind::Layer;
  double epsilon = 1e-5;
  Activation activation = Activation::GeluTanh;
  Residual residual = Residual::Sequential;

  double embedding_scale = 1;
  double score_scale = 0;  // 0 for 1/√head_width
  bool scale_by_layer = false;
  /// For each layer, how many keys a query sees, its own among them; 0 or no entry for all.
  std::vector<std::size_t> windows{};
  /// Soft caps c·tanh(x/c), and a hard clamp; 0 for none.
  double score_cap = 0;
  double logit_cap = 0;
  double qkv_clamp = 0;

  bool tied = true;
  /// Whether a layer's matrices are stored [input, output], against PyTorch's custom.
  bool stored_transposed = false;
  /// Whether a fused projection goes head by head, and not all queries, all keys, all values.
  bool fused_by_head = false;
  std::optional<std::size_t> first_token{};
  TensorNames names{};

  /// Whether its norms subtract the mean.
  [[nodiscard]] bool centres() const {
    return norm == NormKind::Layer || norm == NormKind::LayerWithoutParameters;
  }
  [[nodiscard]] std::size_t key_head_of(std::size_t head) const {
    return head / (heads / key_heads);
  }
};

/// Dispatches on `model_type`. Other families and quantised models are refused by name.
Architecture describe(const Config& config);

}  // namespace qkspec::checkpoint
