#include "qk/checkpoint/harmless.hpp"

#include <fnmatch.h>

#include <string>

namespace qkspec::checkpoint {
namespace {

constexpr std::string_view kBookkeeping =
    "_* architectures transformers* *dtype name_or_path tokenizer_class id2label label2id "
    "num_labels problem_type finetuning_task task_specific_params is_llama_config unsloth* "
    "*_token_id *_token_ids *_token_index mm_tokens_per_image vision_config directionality "
    "*.model_type *._name_or_path *.transformers_version *_version *_name_or_path model_name "
    "sbert_* sentence_transformers tokenizer_* model_max_length padding_side custom_pipelines "
    "auto_map ";
constexpr std::string_view kTraining =
    "*dropout* *drop *_pdrop init_* initializer_* gradient_checkpointing pretraining_tp "
    "router_aux_loss_coef router_jitter_noise summary_* classif* pooler_* sparse_pred* verbose "
    "predict_special_tokens mask_input mask_output seq_length loss_type masked_prediction ";
constexpr std::string_view kGenerating =
    "use_cache cache_implementation output_* return_dict* torchscript do_sample temperature top_? "
    "typical_p num_beam* num_return_sequences *_penalty m??_length early_stopping prefix "
    "*no_repeat_ngram_size force_bos_token_to_be_generated *_words_ids *suppress_tokens "
    "remove_invalid_values *logits_to_keep use_return_dict ";
// The tensors' shapes settle these, or they choose among ways to compute the same thing.
constexpr std::string_view kImplied =
    "vocab_size type_vocab_size n_ctx n_positions max_position_embeddings sinusoidal_pos_embds "
    "tie_weights_ tie_encoder_decoder add_cross_attention decoder_bias chunk_size_feed_forward "
    "reorder_and_upcast_attn *softmax_in_fp32 *_fusion skip_bias_add* slow_but_exact offset_alibi "
    "*flash_attn* reference_compile repad_logits_with_grad *attn_impl* use_bfloat16 tf_legacy_loss "
    "max_batch_size max_sequence_length inference_runner pad_key_length pre_allocate_kv_cache "
    "validate_runner_input ";
// Harmless at the one value that describes what the family does anyway.
constexpr std::string_view kUsual =
    "is_decoder=* is_encoder_decoder=false rope_interleaved=false scale_attn_weights=true "
    "position_embedding_type=\"absolute\" add_bias_logits=false add_final_layer_norm=false "
    "normalize_before=false normalize_embedding=true static_position_embeddings=false "
    "extra_pos_embeddings=2 use_mrope=false attention_bias=false mlp_bias=false lm_head_bias=false "
    "partial_rotary_factor=1 partial_rotary_factor=1.0 rotary=true mlp_type=\"default\" "
    "norm_type=\"*layer*norm\" embedding_fraction=1.0 expansion_ratio=4 no_bias=true "
    "learned_pos_emb=* attn_config.attn_type=\"multihead_attention\" attn_config.*=false "
    "n_special=0 use_sliding_window=false apply_residual_connection_post_layernorm=false ";

}  // namespace

bool matches_any(std::string_view name, std::string_view patterns) {
  while (!patterns.empty()) {
    const std::string pattern(patterns.substr(0, patterns.find(' ')));
    if (fnmatch(pattern.c_str(), std::string(name).c_str(), 0) == 0) return true;
    patterns.remove_prefix(std::min(pattern.size() + 1, patterns.size()));
  }
  return false;
}

bool is_harmless_setting(std::string_view key, std::string_view value) {
  for (const std::string_view keys : {kBookkeeping, kTraining, kGenerating, kImplied}) {
    // Some versions of transformers copied their general settings into each part of a config.
    if (matches_any(key, keys) ||
        (key.starts_with("attn_config.") && matches_any(key.substr(12), keys)))
      return true;
  }
  return matches_any(std::string(key) + '=' + std::string(value), kUsual);
}

bool is_harmless_tensor(std::string_view name) {
  return matches_any(name,
                     "*.attn.bias *.attention.bias *.masked_bias *.causal_mask *inv_freq *_cached "
                     "*position_ids *token_type_ids *.attn.embed_positions *coder.version "
                     "optimizer* *rng_state* *._extra_state *.crossattention.* *.ln_cross_attn.*");
}

bool is_task_head(std::string_view name) {
  return matches_any(name.substr(0, name.find('.')), "score *classifier qa_outputs linear *head");
}

}  // namespace qkspec::checkpoint
