// What chosen heads attend to in one sequence.
#pragma once

#include "qk/forward/stream.hpp"

namespace qkspec::scan {

/// [head, query, key], with 0 for a key that the query cannot see.
std::vector<float> attend(const checkpoint::Source& source, const forward::Sequence& tokens,
                          const std::vector<spectra::HeadIndex>& heads);

}  // namespace qkspec::scan
