// What a reader sees in place of names such as "ape sym".
#pragma once

#include "bench/evidence/measurements.hpp"

namespace qkspec::bench {

std::string plain_name(Positions positions);
/// Such as "learned positions, kept symmetric".
std::string plain_name(Recipe arm);

}  // namespace qkspec::bench
