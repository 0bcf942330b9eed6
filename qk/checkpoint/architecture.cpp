#include "qk/checkpoint/architecture.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "qk/checkpoint/families/families.hpp"
#include "qk/checkpoint/harmless.hpp"

namespace qkspec::checkpoint {
namespace {

using families::refuse_if;

// A key may hold one id or a list of them, and some configs write -1 for none.
std::vector<std::size_t> token_ids(const Config& config, std::initializer_list<std::string> keys) {
  std::vector<std::size_t> tokens;
  for (const std::string& key : keys) {
    for (std::size_t i = 0; i < std::max<std::size_t>(config.entries(key), 1); ++i) {
      const std::string one = config.entries(key) > 0 ? fmt::format("{}.{}", key, i) : key;
      if (config.has(one) && config.number(one) >= 0) tokens.push_back(config.index(one));
    }
  }
  return tokens;
}

// A decoder's texts follow the end of the one before. An encoder's never do, and old BERT configs
// give the padding's id as bos_token_id.
void read_special_tokens(Architecture& a, const Config& config) {
  if (const auto pads = token_ids(config, {"pad_token_id"}); !pads.empty())
    a.padding_token = pads[0];
  if (a.stack == Stack::Decoder) {
    a.first_tokens = token_ids(config, {"bos_token_id", "eos_token_id", "decoder_start_token_id"});
    return;
  }
  a.first_tokens = token_ids(config, {"cls_token_id", "bos_token_id"});
  if ((a.family == "bert" || a.family == "distilbert") && !config.has("cls_token_id"))
    std::erase(a.first_tokens, a.padding_token.value_or(0));
}

void refuse_altered_models(const Config& config) {
  if (config.has("quantization_config")) {
    fail("{}: quantised weights ({}) are not supported; use the unquantised model", config.source(),
         config.text("quantization_config.quant_method", "method not named"));
  }
  refuse_if(config.has("quantization"), config, "a quantised model (quantization)");
  if (config.entries("pruned_heads") > 0)
    fail(
        "{}: pruned_heads is not supported, since the layers then differ in size; "
        "scan the model from before pruning, or save it with those heads zeroed",
        config.source());
  refuse_if(config.entries("per_layer_config") > 0, config, "per_layer_config");
}

void complete(Architecture& a, const Config& config) {
  a.tied = config.flag("tie_word_embeddings", a.tied);
  read_special_tokens(a, config);
  a.head_width = families::head_width(config, a);
  if (a.key_heads == 0) a.key_heads = a.heads;
  if (a.heads % a.key_heads != 0)
    fail("{}: {} key heads do not divide {} heads; mend the config", config.source(), a.key_heads,
         a.heads);
  if (a.mlp_width == 0) a.mlp_width = 4 * a.width;
  if (a.embedding_width == 0) a.embedding_width = a.width;
  if (a.score_scale == 0) a.score_scale = 1 / std::sqrt(static_cast<double>(a.head_width));
  if (a.norms_follow) a.residual = Residual::FromNorm;
  if (a.norm != NormKind::Layer) a.biases.norms = false;
  refuse_if(!std::isfinite(a.score_scale), config, "a query_pre_attn_scalar of 0 or less");
  refuse_if(!std::isfinite(a.logit_scale), config, "a logits_scaling of 0");
  refuse_if(a.epsilon < 0, config, "a norm with a negative epsilon");
}

// Whether a setting that was not read only says what the stack does anyway.
bool is_redundant(const Architecture& a, const std::string& key, const std::string& value) {
  if (key == "is_causal" || key == "causal_mask" || key == "causal")
    return value == (a.causal ? "true" : "false");
  return key == "position_embedding_type" &&
         matches_any(value, a.positions == Positions::Rope    ? R"("rope" "rotary" "sans_pos")"
                            : a.positions == Positions::Alibi ? R"("alibi")"
                                                              : "");
}

void name_unread(std::vector<Architecture>& stacks, const Config& config) {
  for (const auto& [key, value] : config.unread()) {
    if (is_harmless_setting(key, value)) continue;
    for (Architecture& a : stacks) {
      if (!is_redundant(a, key, value)) a.unread_settings.push_back(key);
    }
  }
}

// Gemma 3 with its vision tower, of which the language model alone is measured.
std::vector<Architecture> describe_wrapped(const Config& config) {
  const Config text = config.section("text_config");
  Architecture a = families::gemma3_text(text, true);
  a.family = text.text("model_type", "gemma3_text");
  refuse_if(a.family != "gemma3_text", config, "a text_config of the family '" + a.family + "'");
  refuse_altered_models(text);
  complete(a, text);
  a.tied = config.flag("tie_word_embeddings", true);
  // The published configs leave out whatever is the family's default.
  if (!text.has("bos_token_id"))
    a.first_tokens.insert(a.first_tokens.begin(),
                          config.has("bos_token_id") ? config.index("bos_token_id") : 2);
  a.names.unread = "*vision_tower.* *multi_modal_projector.*";
  std::vector<Architecture> stacks{a};
  name_unread(stacks, text);
  name_unread(stacks, config);
  return stacks;
}

}  // namespace

std::set<std::string_view> supported_families() {
  std::set<std::string_view> known{"gemma3"};
  for (const auto& list : {families::gpt_like(), families::llama_like(), families::bert_like()}) {
    for (const auto& [name, read] : list) known.insert(name);
  }
  return known;
}

std::vector<Architecture> describe(const Config& config) {
  const std::string family = config.text("model_type");
  refuse_altered_models(config);
  if (family == "gemma3") return describe_wrapped(config);
  std::vector<Architecture> stacks;
  for (const auto& list : {families::gpt_like(), families::llama_like(), families::bert_like()}) {
    for (const auto& [name, read] : list) {
      if (name != family) continue;
      stacks.push_back(read(config));
      stacks.back().family = family;
      complete(stacks.back(), config);
    }
  }
  if (stacks.empty()) {
    fail("{}: the family '{}' is not supported; use a model of one of: {}", config.source(), family,
         fmt::join(supported_families(), ", "));
  }
  name_unread(stacks, config);
  // BartForCausalLM saves its decoder alone.
  if (stacks.size() > 1 && config.has("is_encoder_decoder") &&
      !config.flag("is_encoder_decoder", true))
    stacks.erase(stacks.begin());
  return stacks;
}

}  // namespace qkspec::checkpoint
