#include "qk/checkpoint/family_signs.hpp"

#include <algorithm>
#include <array>

#include "qk/checkpoint/architecture.hpp"
#include "qk/checkpoint/harmless.hpp"
#include "qk/support/lower_case.hpp"

namespace qkspec::checkpoint {
namespace {

struct Sign {
  const char* family;
  const char* patterns;  // of which some tensor matches one
  const char* beside = "*";
};

constexpr std::array<Sign, 4> kPrefixes{{{"bert", "bert.encoder.* *.bert.encoder.*"},
                                         {"roberta", "roberta.encoder.* *.roberta.encoder.*"},
                                         {"distilbert", "*distilbert.transformer.*"},
                                         {"gpt_neox", "*gpt_neox.layers.*"}}};

// The first that fits decides.
constexpr std::array<Sign, 23> kModules{{
    {"bert", "*encoder.layer.0.attention.self.query.*"},
    {"distilbert", "*layer.0.attention.q_lin.*"},
    {"modernbert", "*layers.0.attn.Wqkv.*"},
    {"bart", "*layers.0.encoder_attn.*"},
    {"opt", "*decoder.layers.0.fc1.*"},
    {"mpt", "*blocks.0.attn.Wqkv.*"},
    {"gpt_neo", "*h.0.attn.attention.q_proj.*"},
    {"gptj", "*h.0.attn.q_proj.*"},
    {"gpt2", "*h.0.attn.c_attn.*"},
    {"gpt_neox", "*layers.0.attention.query_key_value.*"},
    {"bloom", "*word_embeddings_layernorm.*"},
    {"falcon", "*h.0.self_attention.query_key_value.*"},
    {"phi3", "*layers.0.self_attn.qkv_proj.*"},
    {"phi", "*layers.0.self_attn.dense.*"},
    {"starcoder2", "*layers.0.mlp.c_fc.*"},
    {"mixtral", "*layers.0.block_sparse_moe.*"},
    {"qwen3_moe", "*layers.0.mlp.experts.*", "*.q_norm.*"},
    {"gemma3_text", "*layers.0.pre_feedforward_layernorm.*", "*.q_norm.*"},
    {"gemma2", "*layers.0.pre_feedforward_layernorm.*"},
    {"olmo2", "*layers.0.post_feedforward_layernorm.*"},
    {"qwen3", "*layers.0.self_attn.q_norm.*"},
    {"llama", "*layers.0.self_attn.q_proj.*", "*layers.0.input_layernorm.*"},
    {"olmo", "*layers.0.self_attn.q_proj.*", "*layers.0.mlp.gate_proj.*"},
}};

template <std::size_t N>
std::string first_shown(const std::array<Sign, N>& signs, const Tensors& tensors) {
  const auto holds = [&](const char* patterns) {
    return std::ranges::any_of(
        tensors, [&](const auto& tensor) { return matches_any(tensor.first, patterns); });
  };
  for (const Sign& sign : signs) {
    if (holds(sign.patterns) && holds(sign.beside)) return sign.family;
  }
  return "";
}

// "gpt_neox" and "GPTNeoX" give the same.
std::string letters_of(std::string name) {
  std::erase_if(name, [](char c) { return c == '_' || c == '-'; });
  return lower_case(name);
}

}  // namespace

std::string family_by_class(const Config& config) {
  return family_of_class(config.text("architectures.0", ""));
}

std::string family_of_class(std::string name) {
  if (name == "Gemma3ForCausalLM") return "gemma3_text";
  for (const char* ending : {"For", "LMHead", "DoubleHeads", "Model"})
    name = name.substr(0, name.find(ending));
  for (const std::string_view family : supported_families()) {
    if (letters_of(std::string(family)) == letters_of(name)) return std::string(family);
  }
  return "";
}

std::string family_by_prefix(const Tensors& tensors) { return first_shown(kPrefixes, tensors); }

std::string family_by_modules(const Tensors& tensors) { return first_shown(kModules, tensors); }

std::string guess_family(const Config& config, const Tensors& tensors) {
  for (const std::string& family :
       {family_by_class(config), family_by_prefix(tensors), family_by_modules(tensors)}) {
    if (!family.empty()) return family;
  }
  for (const auto& [key, family] : {std::pair{"type_vocab_size", "bert"},
                                    {"hidden_dim", "distilbert"},
                                    {"n_embd", "gpt2"},
                                    {"rms_norm_eps", "llama"}}) {
    if (config.has(key)) return family;
  }
  return "";
}

bool same_family(const std::string& a, const std::string& b) {
  const auto reader = [](const std::string& family) -> std::string {
    return family == "xlm-roberta" ? "roberta" : family == "gemma3" ? "gemma3_text" : family;
  };
  return reader(a) == reader(b);
}

}  // namespace qkspec::checkpoint
