#pragma once

#include "qk/checkpoint/architecture.hpp"

namespace qkspec::checkpoint::families {

Architecture gpt2(const Config& config);

}  // namespace qkspec::checkpoint::families
