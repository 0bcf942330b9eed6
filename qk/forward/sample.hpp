#pragma once

#include "qk/forward/stream.hpp"

namespace qkspec::forward {

/// Sequences that the model draws at temperature 1, each `length` tokens long with `first`. A
/// sequence does not depend on how many are drawn.
std::vector<Sequence> sample(const checkpoint::Model& model, Token first, std::size_t count,
                             std::size_t length, std::uint64_t seed);

}  // namespace qkspec::forward
