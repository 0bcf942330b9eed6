// Every way of saving a model, against every family: the same heads, and no new warning.
#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <fstream>

#include "qk/checkpoint/harmless.hpp"
#include "qk/checkpoint/model.hpp"
#include "qk/table/csv.hpp"
#include "tests/scan/saved_model.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/torch_writer.hpp"

namespace qkspec::test {
namespace {

// A family's model with a tied head, and with weights that every float type holds exactly.
struct FamilyModel : SavedModel {
  explicit FamilyModel(const std::string& family)
      : SavedModel(family == "mixtral"     ? "mistral"
                   : family == "qwen3_moe" ? "qwen3"
                   : family == "gemma3"    ? "gemma3_text"
                                           : family) {
    // transformers' names for the head, and for the base model inside a model that has one.
    const std::map<std::string, std::pair<std::string, std::string>> unusual{
        {"bert", {"cls.predictions.decoder", "bert."}},
        {"roberta", {"lm_head.decoder", "roberta."}},
        {"xlm-roberta", {"lm_head.decoder", "roberta."}},
        {"distilbert", {"vocab_projector", "distilbert."}},
        {"modernbert", {"decoder", "model."}},
        {"gpt_neox", {"embed_out", ""}}};
    if (unusual.contains(family)) {
      head = unusual.at(family).first;
      prefix(unusual.at(family).second);
    }
    std::erase_if(arrays, [](const auto& entry) {
      return checkpoint::matches_any(
                 entry.first, "lm_head.weight embed_out.weight *coder.embed_tokens.weight") &&
             entry.first != "model.decoder.embed_tokens.weight";
    });
    set(R"("tie_word_embeddings":true)");
    if (family == "gemma3") {
      config = R"({"text_config":)" + config + '}';
      prefix("language_model.");
      head = "language_model.lm_head";
    }
    set(R"("model_type":")" + family + '"');
    for (auto& [name, array] : arrays) {
      for (float& value : array.values) value = std::round(value * 64) / 64;
    }
  }

  static bool is_embedding(const Arrays::value_type& entry) {
    return checkpoint::matches_any(
        entry.first,
        "*.wte.* *word_embeddings.* *.embed_tokens.* *.embed_in.* *.tok_embeddings.* *.shared.*");
  }
  void store_head() {
    arrays[head + ".weight"] = std::ranges::find_if(arrays, is_embedding)->second;
  }
  void wrap_layers(const std::string& wrapper) {
    rename([&](std::string name) {
      const std::size_t digit = name.find_first_of("0123456789");
      return digit != std::string::npos && name[digit - 1] == '.'
                 ? name.insert(digit + 2, wrapper + '.')
                 : name;
    });
  }

  std::string head = "lm_head";
};

using Naming = std::pair<const char*, std::function<void(FamilyModel&)>>;
const std::vector<Naming> kNamings{
    {"as transformers names them", [](FamilyModel&) {}},
    {"without the base model's prefix",
     [](FamilyModel& m) {
       m.rename([](const std::string& name) {
         return checkpoint::matches_any(name, "model.* transformer.* gpt_neox.* *bert.* roberta.*")
                    ? name.substr(name.find('.') + 1)
                    : name;
       });
     }},
    {"under DistributedDataParallel", [](FamilyModel& m) { m.prefix("module."); }},
    {"under torch.compile", [](FamilyModel& m) { m.prefix("_orig_mod."); }},
    {"under PEFT", [](FamilyModel& m) { m.prefix("base_model.model."); }},
    {"under a module of the user's own", [](FamilyModel& m) { m.prefix("net.backbone."); }},
    {"with compiled layers", [](FamilyModel& m) { m.wrap_layers("_orig_mod"); }},
    {"with checkpointed layers",
     [](FamilyModel& m) { m.wrap_layers("_checkpoint_wrapped_module"); }},
    {"with layers under FSDP",
     [](FamilyModel& m) { m.wrap_layers("_fsdp_wrapped_module._checkpoint_wrapped_module"); }},
    {"with layers under a plain wrapper", [](FamilyModel& m) { m.wrap_layers("module"); }},
    {"with PEFT's base layers",
     [](FamilyModel& m) {
       m.rename([](std::string name) {
         return name.find('.') == std::string::npos ? name
                                                    : name.insert(name.rfind('.'), ".base_layer");
       });
     }},
    {"with the tied head stored too", [](FamilyModel& m) { m.store_head(); }},
    {"with the embedding under the head's name alone",
     [](FamilyModel& m) {
       m.store_head();
       std::erase_if(m.arrays, FamilyModel::is_embedding);
     }},
    {"so, and wrapped", [](FamilyModel& m) {
       m.store_head();
       std::erase_if(m.arrays, FamilyModel::is_embedding);
       m.prefix("module.net.");
     }}};

// Much faster than write_file, which waits for the disk.
void put(const Path& file, const std::string& bytes) {
  make_parent(file);
  std::ofstream(file, std::ios::binary) << bytes;
}

std::string narrowed(const std::string& type, float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  if (type == "F64") return bytes_of<double>({value});
  if (type == "BF16" || value == 0) return bytes_of<std::uint32_t>({bits >> 16}).substr(0, 2);
  return bytes_of<std::uint32_t>(
             {(bits >> 16 & 0x8000) | ((bits & 0x7FFFFFFF) - (112U << 23)) >> 13})
      .substr(0, 2);
}

std::string safetensors_of(const std::string& type, const Arrays& arrays) {
  std::string header;
  std::string data;
  for (const auto& [name, array] : arrays) {
    const std::size_t start = data.size();
    for (const float value : array.values) data += narrowed(type, value);
    header += fmt::format(R"(,"{}":{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})", name,
                          type, fmt::join(array.shape, ","), start, data.size());
  }
  return safetensors_file('{' + header.substr(1) + '}', data);
}

struct Storage {
  const char* name;
  const char* file;
  std::function<std::string(const Arrays&)> encode = to_safetensors;
  std::size_t shards = 1;
  const char* subfolder = "";

  void save(const SavedModel& model, const Path& top) const {
    const Path folder = top / subfolder;
    put(folder / "config.json", model.config);
    if (subfolder == std::string("0_Transformer"))
      put(top / "modules.json", R"([{"path":"0_Transformer"},{"path":"1_Pooling"}])");
    if (shards == 1) return put(folder / file, encode(model.arrays));
    std::map<std::string, Arrays> parts;
    std::string index;
    for (std::size_t i = 0; const auto& [tensor, array] : model.arrays) {
      const std::string shard = fmt::format("{}-{}", i++ % shards, file);
      parts[shard][tensor] = array;
      index += fmt::format(R"(,"{}":"{}")", tensor, shard);
    }
    for (const auto& [shard, arrays] : parts) put(folder / shard, encode(arrays));
    put(with_suffix(folder / file, ".index.json"), R"({"weight_map":{)" + index.substr(1) + "}}");
  }
};

constexpr const char* kSafe = "model.safetensors";
constexpr const char* kTorch = "pytorch_model.bin";
const std::vector<Storage> kStorages{
    {"safetensors", kSafe},
    {"F64", kSafe, [](const Arrays& a) { return safetensors_of("F64", a); }},
    {"F16", kSafe, [](const Arrays& a) { return safetensors_of("F16", a); }},
    {"BF16", kSafe, [](const Arrays& a) { return safetensors_of("BF16", a); }},
    {"safetensors in shards", kSafe, to_safetensors, 3},
    {"PyTorch's ZIP", kTorch, [](const Arrays& a) { return to_torch(a, TorchFormat::Zip); }},
    {"PyTorch's legacy format", kTorch,
     [](const Arrays& a) { return to_torch(a, TorchFormat::Legacy); }},
    {"PyTorch in shards", kTorch, [](const Arrays& a) { return to_torch(a, TorchFormat::Zip); }, 2},
    {"a training script's dictionary", kTorch,
     [](const Arrays& a) { return to_torch(a, TorchFormat::Zip, "state_dict"); }},
    {"a step's subfolder", kSafe, to_safetensors, 1, "global_step10"},
    {"a module's subfolder", kSafe, to_safetensors, 2, "0_Transformer"}};

TEST_CASE("every way of saving gives the same heads, in every family") {
  const auto measured = [](const SavedModel& model, const Storage& storage) {
    const Scratch scratch;
    storage.save(model, scratch / "m");
    const Warnings warnings;
    Table heads = scan::run_scan({.models = {scratch / "m"}}, std::nullopt,
                                 {.tokens = {{1, 5, 6, 7, 5, 6, 7}}})
                      .heads;
    heads.set("revision", std::vector<std::string>(heads.rows()));
    return to_csv(heads) + warnings.text;
  };
  std::size_t turn = 0;
  for (const std::string_view family : checkpoint::supported_families()) {
    if (family.starts_with("qkspec")) continue;  // which only qkspec saves; tests/train reads them
    const FamilyModel plain{std::string(family)};
    const std::string expected = measured(plain, kStorages[0]);
    CAPTURE(family);
    // Each family meets each naming and each storage, and the families between them meet each pair.
    for (std::size_t i = 0; i < std::max(kNamings.size(), kStorages.size()); ++i) {
      const auto& [naming, apply] = kNamings[i % kNamings.size()];
      const Storage& storage = kStorages[(i + turn) % kStorages.size()];
      INFO(std::string(naming) + ", in " + storage.name);
      FamilyModel model = plain;
      apply(model);
      CHECK(measured(model, storage) == expected);
    }
    ++turn;
  }
  CHECK(turn >= kStorages.size());
}

TEST_CASE("a bias that was not saved is refused, in every family") {
  const auto refused = [](const SavedModel& model) {
    const Scratch scratch;
    model.save(scratch / "m");
    scan::run_scan({.models = {scratch / "m"}, .weights_only = true}, std::nullopt);
    try {
      scan::run_scan({.models = {scratch / "m"}}, std::nullopt, {.tokens = {{1, 5, 6, 5, 6}}});
    } catch (const std::runtime_error& error) {
      CHECK_HAS(error.what(), "but none is stored");
      return true;
    }
    return false;
  };
  std::size_t with_biases = 0;
  for (const std::string_view family : checkpoint::supported_families()) {
    if (family.starts_with("qkspec")) continue;
    CAPTURE(family);
    FamilyModel model{std::string(family)};
    CHECK(!refused(model));
    const bool had = std::erase_if(model.arrays, [](const auto& array) {
                       return array.first.ends_with(".bias");
                     }) > 0;
    CHECK(refused(model) == had);
    with_biases += had ? 1 : 0;
  }
  CHECK(with_biases > 10);
}

}  // namespace
}  // namespace qkspec::test
