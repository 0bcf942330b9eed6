#pragma once

#include <string_view>

#include "qk/checkpoint/tensor.hpp"

namespace qkspec::checkpoint {

/// The tensors of a safetensors file, which point into `bytes`.
Tensors parse_safetensors(std::string_view bytes, const std::string& source);

}  // namespace qkspec::checkpoint
