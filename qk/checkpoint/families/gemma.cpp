#include <cmath>

#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {

namespace {

Architecture gemma_like(const Config& config, std::size_t key_heads, const std::string& key) {
  Architecture a = llama_like(config, {.key_heads = key_heads, .head_width = 256});
  a.norm = NormKind::RmsAroundOne;
  a.activation = activation(config, key, "gelu_pytorch_tanh");
  a.embedding_scale = std::sqrt(static_cast<double>(a.width));
  a.tied = true;
  return a;
}

}  // namespace

Architecture gemma(const Config& config) {
  Architecture a = gemma_like(config, 16, "hidden_act");
  // Early configs say "gelu" for models that were trained with the tanh form.
  if (a.activation == Activation::Gelu) a.activation = Activation::GeluTanh;
  return a;
}

Architecture gemma2(const Config& config) {
  Architecture a = gemma_like(config, 4, "hidden_activation");
  a.score_scale = 1 / std::sqrt(config.number("query_pre_attn_scalar", 256));
  a.score_cap = unless_null(config, "attn_logit_softcapping", 50);
  a.logit_cap = unless_null(config, "final_logit_softcapping", 30);
  set_windows(a, config, 0, 2);
  a.names.attention_output_norm = "post_attention_layernorm";
  a.names.mlp_norm = "pre_feedforward_layernorm";
  a.names.mlp_output_norm = "post_feedforward_layernorm";
  return a;
}

}  // namespace qkspec::checkpoint::families
