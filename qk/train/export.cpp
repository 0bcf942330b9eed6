#include "qk/train/export.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "qk/support/error.hpp"
#include "qk/train/tokenizer_files.hpp"

namespace qkspec::train {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
using std::size_t;

constexpr const char* kOwnFamily = "qkspec_toy";
constexpr const char* kRunKey = "_qkspec_run";
constexpr const char* kStepKey = "_qkspec_step";
constexpr const char* kGenerationFile = "generation_config.json";

struct Family {
  Json config;
  std::map<std::string, std::string> modules;  // its names, where they are not ours
  bool like_gpt2 = false;  // a layer's matrices are [input, output], and all queries come first
};

Family family_of(const Recipe& recipe) {
  const Shape& shape = recipe.shape;
  if (recipe.text && recipe.positions == Positions::Ape) {
    return {{{"model_type", "gpt2"},
             {"architectures", {"GPT2LMHeadModel"}},
             {"n_embd", shape.width()},
             {"n_head", shape.heads},
             {"n_layer", shape.layers},
             {"n_positions", shape.context},
             {"activation_function", "gelu"},
             {"attn_pdrop", 0.0},
             {"embd_pdrop", 0.0},
             {"resid_pdrop", 0.0}},
            {{"tokens", "transformer.wte"},
             {"positions", "transformer.wpe"},
             {"layers", "transformer.h"},
             {".norm", ".ln_1"},
             {".qkv", ".attn.c_attn"},
             {".out", ".attn.c_proj"},
             {".mlp_norm", ".ln_2"},
             {".up", ".mlp.c_fc"},
             {".down", ".mlp.c_proj"},
             {"norm", "transformer.ln_f"},
             {"unembedding", "lm_head"}},
            true};
  }
  Family family{{{"model_type", kOwnFamily},
                 {"hidden_size", shape.width()},
                 {"num_attention_heads", shape.heads},
                 {"num_hidden_layers", shape.layers},
                 {"max_position_embeddings", shape.context}},
                {{"unembedding", "lm_head"}}};
  if (recipe.text) family.config["intermediate_size"] = recipe.mlp_width();
  if (recipe.text && recipe.positions == Positions::Rope) {
    family.config.update({{"model_type", "gpt_neox"},
                          {"architectures", {"GPTNeoXForCausalLM"}},
                          {"hidden_act", "gelu"},
                          {"use_parallel_residual", false},
                          {"rotary_pct", shape.rotary},
                          {"rotary_emb_base", kRotaryBase}});
    family.modules = {
        {"tokens", "gpt_neox.embed_in"},       {"layers", "gpt_neox.layers"},
        {".norm", ".input_layernorm"},         {".qkv", ".attention.query_key_value"},
        {".out", ".attention.dense"},          {".mlp_norm", ".post_attention_layernorm"},
        {".up", ".mlp.dense_h_to_4h"},         {".down", ".mlp.dense_4h_to_h"},
        {"norm", "gpt_neox.final_layer_norm"}, {"unembedding", "embed_out"}};
    return family;
  }
  family.config["positions"] = kPositions.of(recipe.positions);
  if (recipe.positions == Positions::Rope)
    family.config.update({{"rope_theta", kRotaryBase}, {"partial_rotary_factor", shape.rotary}});
  return family;
}

// `name` is "module.kind" or "layers.N.module.kind".
std::string renamed(const Family& family, const std::string& name) {
  const auto theirs = [&](const std::string& ours) {
    return family.modules.contains(ours) ? family.modules.at(ours) : ours;
  };
  const size_t first = name.find('.');
  const size_t last = name.rfind('.');
  if (first == last) return theirs(name.substr(0, first)) + name.substr(last);
  const size_t second = name.find('.', first + 1);
  return theirs("layers") + name.substr(first, second - first) +
         theirs(name.substr(second, last - second)) + name.substr(last);
}

std::string safetensors(const Family& family, const Parameters& parameters) {
  const Shape& shape = parameters.recipe.shape;
  Json header{{"__metadata__", {{"format", "pt"}}}};
  // There is room for the header too, so that the model is in memory only once more.
  std::string data;
  data.reserve(parameters.values.size() * sizeof(float) + 256 * (parameters.tensors.size() + 2));
  const auto add = [&](const std::string& name, size_t rows, size_t columns, const auto& entry) {
    const size_t start = data.size();
    for (size_t i = 0; i < rows * columns; ++i) {
      const float value = entry(i / columns, i % columns);
      data.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
    header[renamed(family, name)] = {
        {"dtype", "F32"},
        {"shape", rows == 1 ? Json::array({columns}) : Json::array({rows, columns})},
        {"data_offsets", {start, data.size()}}};
  };
  for (const Tensor& tensor : parameters.tensors) {
    const bool unembeds = tensor.name.starts_with("unembedding");
    const bool regrouped = family.like_gpt2 && tensor.name.find(".qkv.") != std::string::npos;
    const size_t outputs = unembeds ? shape.vocabulary : tensor.panels.columns();
    const auto entry = [&](size_t input, size_t output) {
      const size_t panel = output / kHeadWidth;
      return tensor.panels.row(regrouped ? 3 * (panel % shape.heads) + panel / shape.heads : panel,
                               input)[output % kHeadWidth];
    };
    if (tensor.role == Role::Zero) continue;
    if (tensor.role == Role::Table) {
      add("tokens.weight", shape.vocabulary, outputs, entry);
      if (const size_t first = parameters.first_position(); first > 0)
        add("positions.weight", shape.context, outputs,
            [&](size_t i, size_t j) { return entry(first + i, j); });
    } else if (!tensor.is_matrix() || (family.like_gpt2 && !unembeds)) {
      add(tensor.name, tensor.panels.rows, outputs, entry);
    } else {
      add(tensor.name, outputs, tensor.panels.rows,
          [&](size_t i, size_t j) { return entry(j, i); });
    }
  }
  std::string bytes = header.dump();
  bytes.append(-bytes.size() % 8, ' ');
  const std::uint64_t size = bytes.size();
  bytes.insert(0, reinterpret_cast<const char*>(&size), sizeof size);
  data.insert(0, bytes);
  return data;
}

// Empty if it is absent or no JSON object.
Json config_in(const Path& folder) {
  if (!fs::exists(folder / "config.json")) return Json::object();
  const Json config = Json::parse(read_file(folder / "config.json"), nullptr, false);
  return config.is_object() ? config : Json::object();
}

}  // namespace

Paths exported_files(const Path& folder) {
  Paths files{folder / "config.json", folder / "model.safetensors", folder / kGenerationFile};
  for (const char* name : kTokenizerFiles) files.push_back(folder / name);
  Json config = config_in(folder);
  // transformers keeps our key when it saves a model that someone has trained further.
  const bool ours = config["model_type"] == kOwnFamily ||
                    (config.contains(kRunKey) && !config.contains("transformers_version"));
  for (const Path& file : files) {
    if (!ours && fs::exists(file))
      fail("{}: holds another kind of model ({}); give --save a new folder", folder.string(),
           file.filename().string());
  }
  return files;
}

void require_own_folder(const Path& folder, const Recipe& recipe, size_t last_step, bool resumed) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const Path& path = entry.path();
    if (!path.filename().string().starts_with("checkpoint-") || !fs::exists(path / "config.json"))
      continue;
    if (config_in(path)[kRunKey] != identity_of(recipe))
      fail("{}: is a checkpoint of another run; give --save a new folder, or remove it",
           path.string());
    exported_files(path);
  }
  if (!fs::exists(folder / "config.json")) return;
  Json config = config_in(folder);
  if (config[kRunKey] != identity_of(recipe))
    fail("{}: holds the model of another run; give --save a new folder, or remove this one",
         folder.string());
  if (!config[kStepKey].is_number() && !resumed)
    fail(
        "{}: holds this model at an unknown step; give the -o with which it was trained, or give --save a new folder",
        folder.string());
  if (config[kStepKey].is_number() && config[kStepKey] > last_step)
    fail(
        "{}: holds this model as trained further, to step {}; give --save a new folder, or remove this one",
        folder.string(), config[kStepKey].dump());
}

Path checkpoint_folder(const Path& folder, size_t step) {
  return folder / fmt::format("checkpoint-{}", step);
}

void export_model(const Path& folder, const Parameters& parameters, const Vocabulary* vocabulary,
                  size_t step) {
  Family family = family_of(parameters.recipe);
  const Token first = vocabulary != nullptr ? vocabulary->first_token() : 0;
  family.config.update({{"vocab_size", parameters.recipe.shape.vocabulary},
                        {"bos_token_id", first},
                        {"eos_token_id", first},
                        {"tie_word_embeddings", false},
                        {kRunKey, identity_of(parameters.recipe)},
                        {kStepKey, step}});
  // The config goes first, since it marks the other files as ours.
  std::vector<FileContent> files{{folder / "config.json", family.config.dump(2) + '\n'}};
  files.push_back({folder / "model.safetensors", safetensors(family, parameters)});
  if (vocabulary != nullptr) {
    const size_t context = parameters.recipe.shape.context;
    std::ranges::move(tokenizer_files(folder, *vocabulary, context), std::back_inserter(files));
    // Without a length, transformers generates past the last position.
    const Json generation{
        {"bos_token_id", first}, {"eos_token_id", first}, {"max_length", context}};
    files.push_back({folder / kGenerationFile, generation.dump(2) + '\n'});
  }
  Paths outdated;
  for (const Path& path : exported_files(folder)) {
    if (std::ranges::count(files, path, &FileContent::path) == 0) outdated.push_back(path);
  }
  write_files(files, outdated);
}

}  // namespace qkspec::train
