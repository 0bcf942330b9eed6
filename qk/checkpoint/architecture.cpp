#include "qk/checkpoint/architecture.hpp"

#include <cmath>
#include <map>

#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint {
namespace {

std::optional<std::size_t> first_token(const Config& config) {
  for (const char* key : {"bos_token_id", "eos_token_id.0", "eos_token_id"}) {
    if (config.has(key) && config.number(key) >= 0) return config.index(key);
  }
  return std::nullopt;
}

}  // namespace

Architecture describe(const Config& config) {
  using namespace families;
  const std::map<std::string, Architecture (*)(const Config&)> readers{
      {"bloom", bloom}, {"gemma", gemma},     {"gemma2", gemma2},
      {"gpt2", gpt2},   {"gpt_neo", gpt_neo}, {"gpt_neox", gpt_neox},
      {"gptj", gptj},   {"llama", llama},     {"mistral", mistral},
      {"olmo", olmo},   {"opt", opt},         {"phi", phi},
      {"qwen2", qwen2}, {"qwen3", qwen3},     {"qkspec_toy", qkspec_toy}};
  const std::string family = config.text("model_type");
  if (!readers.contains(family)) {
    std::string known;
    for (const auto& [name, reader] : readers) known += (known.empty() ? "" : ", ") + name;
    fail("{}: the family '{}' is not supported; use a model of one of: {}", config.source(), family,
         known);
  }
  if (config.has("quantization_config")) {
    fail("{}: quantised weights ({}) are not supported; use the unquantised model", config.source(),
         config.text("quantization_config.quant_method", "method not named"));
  }
  Architecture a = readers.at(family)(config);
  a.family = family;
  a.tied = config.flag("tie_word_embeddings", a.tied);
  a.first_token = first_token(config);
  a.head_width = head_width(config, a);
  if (a.key_heads == 0) a.key_heads = a.heads;
  if (a.heads % a.key_heads != 0)
    fail("{}: {} key heads do not divide {} heads; mend the config", config.source(), a.key_heads,
         a.heads);
  if (a.mlp_width == 0) a.mlp_width = 4 * a.width;
  if (a.score_scale == 0) a.score_scale = 1 / std::sqrt(static_cast<double>(a.head_width));
  refuse_if(!std::isfinite(a.score_scale), config, "a query_pre_attn_scalar of 0 or less");
  refuse_if(a.epsilon < 0, config, "a norm with a negative epsilon");
  return a;
}

}  // namespace qkspec::checkpoint
