// What a model family comes down to. Each reader under families/ fills this in from a config, and
// nothing outside this folder knows one family from another.
#pragma once

#include <map>

#include "qk/checkpoint/config.hpp"
#include "qk/support/activation.hpp"
#include "qk/support/positions.hpp"

namespace qkspec::checkpoint {

/// Module names, without ".weight". Those after `layer` follow it and its index. An empty name is a
/// part that the family does not have, and "a|b" is whichever the checkpoint holds.
struct TensorNames {
  std::string tokens{};
  std::string position_table{};
  std::string token_types{};
  std::string project_in{};  // between narrow embeddings and the model's width
  std::string project_out{};
  std::string embedding_norm{};
  std::string final_norm{};
  std::string unembedding = "lm_head";
  /// A head that is never run, but under whose name alone a tied embedding may have been saved.
  std::string masked_word_head{};
  std::string layer{};
  std::string attention_norm{};
  std::string fused_qkv{};
  std::string query{};
  std::string key{};
  std::string value{};
  std::string query_norm{};  // after the projection
  std::string key_norm{};
  std::string out{};
  std::string attention_output_norm{};
  std::string mlp_norm{};
  std::string gate{};  // the same as `up` if one matrix holds both, the gate first
  std::string up{};
  std::string down{};
  std::string mlp_output_norm{};
  /// Patterns for the parts that no measure reads, such as a masked-word head or another stack.
  std::string unread{};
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

enum class HeadNorms {
  Shared,   // within each head, with one gain for all
  PerHead,  // within each head, with a module for each
  Whole,    // over all the heads at once
};

enum class Stack { Encoder, Decoder };
inline constexpr Names<Stack, 2> kStacks{"stack", {"encoder", "decoder"}};

/// Which modules have a bias. A stored one that the family lacks is not applied.
struct Biases {
  bool qkv = true;
  bool out = true;
  bool mlp = true;
  bool norms = true;
  bool unembedding = false;
};

struct Architecture {
  std::string family{};
  Stack stack = Stack::Decoder;
  bool causal = true;
  std::size_t width = 0;
  std::size_t heads = 0;
  std::size_t layers = 0;
  std::size_t key_heads = 0;   // 0 for as many as heads
  std::size_t head_width = 0;  // 0 for width/heads
  std::size_t mlp_width = 0;   // 0 for 4·width

  Positions positions = Positions::Ape;
  std::size_t first_position_row = 0;
  /// This token takes the row before the first, and does not count as a position.
  std::optional<std::size_t> positionless_token{};
  std::size_t longest_sequence = SIZE_MAX;  // apart from the position table's limit
  std::size_t trained_context = SIZE_MAX;   // which a model without a table can be run past
  Rotary rotary{};
  std::map<std::size_t, Rotary> other_rotaries{};  // of the layers that differ
  /// Falcon's bias is rounded to BF16, and scaled along with the scores.
  bool rounded_alibi = false;

  NormKind norm = NormKind::Layer;
  double epsilon = 1e-5;
  Activation activation = Activation::GeluTanh;
  Residual residual = Residual::Sequential;
  /// Whether each norm follows its residual addition. That is FromNorm with every norm moved one
  /// block on, and Model presents it so.
  bool norms_follow = false;
  bool first_layer_has_norm = true;  // before its attention
  HeadNorms head_norms = HeadNorms::Shared;
  Biases biases{};
  bool has_experts = false;  // whose MLPs are not run, so that only the weights can be measured

  std::size_t embedding_width = 0;  // 0 for the width
  double embedding_scale = 1;
  double update_scale = 1;  // of all that a block adds to the stream
  double logit_scale = 1;
  double score_scale = 0;  // 0 for 1/√head_width
  bool scale_by_layer = false;
  /// For each layer, how many keys a query sees up to its own, and without a causal mask as many
  /// from its own on; 0 or no entry for all.
  std::vector<std::size_t> windows{};
  /// Soft caps c·tanh(x/c), and a hard clamp; 0 for none.
  double score_cap = 0;
  double logit_cap = 0;
  double qkv_clamp = 0;

  bool tied = true;
  /// Whether a layer's matrices are stored [input, output], against PyTorch's custom.
  bool stored_transposed = false;
  /// Whether a fused projection goes key head by key head, each after its queries, and not all
  /// queries, all keys, all values.
  bool fused_by_head = false;
  /// What the config offers to start a text with, the best first. The tokenizer's word comes
  /// before.
  std::vector<std::size_t> first_tokens{};
  std::optional<std::size_t> padding_token{};
  TensorNames names{};
  std::vector<std::string> unread_settings{};

  [[nodiscard]] const Rotary& rotary_of(std::size_t layer) const {
    return other_rotaries.contains(layer) ? other_rotaries.at(layer) : rotary;
  }
  /// Whether its norms subtract the mean.
  [[nodiscard]] bool centres() const {
    return norm == NormKind::Layer || norm == NormKind::LayerWithoutParameters;
  }
  [[nodiscard]] std::size_t key_head_of(std::size_t head) const {
    return head / (heads / key_heads);
  }
};

std::set<std::string_view> supported_families();

/// Each stack of the model, by its `model_type`. Other families and quantised models are refused by
/// name.
std::vector<Architecture> describe(const Config& config);

}  // namespace qkspec::checkpoint
