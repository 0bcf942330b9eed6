#include "qk/checkpoint/architecture.hpp"

#include <map>

#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint {

Architecture describe(const Config& config) {
  const std::map<std::string, Architecture (*)(const Config&)> readers{{"gpt2", families::gpt2}};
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
  if (a.head_width == 0) {
    if (a.width % a.heads != 0)
      fail("{}: {} heads do not divide the width {}; mend the config", config.source(), a.heads,
           a.width);
    a.head_width = a.width / a.heads;
  }
  return a;
}

}  // namespace qkspec::checkpoint
