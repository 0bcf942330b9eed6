// How a Source finds its config, and what it reads there.
#include <fmt/ranges.h>

#include "qk/checkpoint/archive.hpp"
#include "qk/checkpoint/family_signs.hpp"
#include "qk/checkpoint/folders.hpp"
#include "qk/hub/hub.hpp"
#include "qk/support/error.hpp"

namespace qkspec::checkpoint {

// Early versions of sentence-transformers left a config.json of their own at the top.
Path Source::find_config(const std::string& model) {
  std::optional<Path> path;
  try {
    path = locate("config.json");
  } catch (const hub::NotCached&) {
    if (!try_locate("modules.json") && !try_locate("adapter_config.json")) throw;
  }
  if (path && Config(read_file(*path, kMaxConfigBytes), path->string()).has("model_type"))
    return *path;
  if (const auto inner = config_of_module()) return *inner;
  if (path) return *path;
  if (try_locate("adapter_config.json"))
    fail("{}: holds only an adapter at {}, and not a whole model; {}", model, revision, kMerge);
  if (const auto inside = model_subfolders(folder); !inside.empty())
    fail("{}: has no config.json, but these subfolders hold models: {}; name one of them", model,
         some_of(inside, 10));
  fail("{}: has no config.json at {}; check the name, and that it is a transformers model", model,
       revision);
}

// A sentence-transformers model is a list of modules, of which the transformer is the first.
std::optional<Path> Source::config_of_module() {
  const auto list = try_locate("modules.json");
  if (!list) return std::nullopt;
  const Config modules(R"({"modules":)" + read_file(*list, kMaxConfigBytes) + '}', list->string());
  const std::string inner = modules.text("modules.0.path", "");
  if (inner.empty()) return std::nullopt;
  if (!hub::is_contained(inner))
    fail("{}: the path '{}' is not inside the model's folder; mend it", list->string(), inner);
  auto path = locate(Path(inner) / "config.json");
  if (path && repository_) module_ = inner;
  return path;
}

void Source::read_config(const Config& config) {
  trained_by_qkspec = config.has("_qkspec_run");
  if (config.has("transformers_weights")) weight_names_ = {config.text("transformers_weights")};
  if (!borrowed_ && !hub::is_contained(weight_names_[0]))
    fail("{}: transformers_weights is not a file inside the model's folder; mend the config",
         config.source());
  if (config.text("model_type", "").empty()) {
    // Weights are not downloaded for the sake of a hint.
    const bool at_hand = borrowed_ || (!repository_ && holds_weights(folder));
    const std::string family =
        at_hand ? guess_family(config, Archive(*this).tensors) : guess_family(config, {});
    if (family.empty())
      fail("{}: 'model_type' is missing; set it to one of: {}", config.source(),
           fmt::join(supported_families(), ", "));
    fail(
        R"({0}: 'model_type' is missing, and the model looks like {1}; if it is one, add "model_type": "{1}"{2})",
        config.source(), family, repository_ ? " to the config in a copy of its folder" : "");
  }
  stacks = describe(config);
  architecture = stacks.back();
  class_family = family_by_class(config);
  for (const char* task : {"", "ForCausalLM", "ForMaskedLM", "ForSeq2SeqLM"}) {
    if (const std::string key = std::string("auto_map.AutoModel") + task; config.has(key))
      custom_classes.push_back(config.text(key));
  }
}

}  // namespace qkspec::checkpoint
