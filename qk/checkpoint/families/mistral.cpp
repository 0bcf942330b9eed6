#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {

Architecture mistral(const Config& config) {
  Architecture a = llama_like(config, {.key_heads = 8});
  set_windows(a, config, 0, 1);
  return a;
}

}  // namespace qkspec::checkpoint::families
