#pragma once

#include "qk/support/names.hpp"

namespace qkspec {

/// How a transformer learns where a token is: a learned table, rotation, or a linear bias.
enum class Positions { Ape, Rope, Alibi };
inline constexpr Names<Positions, 3> kPositions{"positions", {"ape", "rope", "alibi"}};

}  // namespace qkspec
