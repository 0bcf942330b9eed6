// What chosen heads attend to in one sequence.
#pragma once

#include "qk/forward/stream.hpp"

namespace qkspec::scan {

/// [head, query, key], with 0 for a key that the query cannot see.
std::vector<float> attend(const checkpoint::Source& source, const forward::Sequence& tokens,
                          const std::vector<spectra::HeadIndex>& heads);

/// Our forward pass on one short sequence of n random tokens, for a program that can run the model
/// itself to compare with.
struct Trace {
  forward::Sequence tokens;
  std::vector<float> attention;  // [layer, head, query, key]
  /// On the next token, with the first after the last. Empty if the model predicts none.
  std::vector<double> losses;
};
Trace trace(const checkpoint::Source& source);

}  // namespace qkspec::scan
