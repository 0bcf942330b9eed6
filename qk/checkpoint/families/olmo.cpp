#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {

Architecture olmo(const Config& config) {
  Architecture a = llama_like(config, {});
  a.norm = NormKind::LayerWithoutParameters;
  a.epsilon = 1e-5;
  a.qkv_clamp = config.number("clip_qkv", 0);
  return a;
}

}  // namespace qkspec::checkpoint::families
