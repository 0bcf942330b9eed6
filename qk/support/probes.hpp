// The probes on which a scan and the trainer both measure heads.
#pragma once

#include <algorithm>
#include <random>
#include <vector>

namespace qkspec {

// The paper's sizes.
inline constexpr std::size_t kProbes = 200;
inline constexpr std::size_t kProbeLength = 64;

/// How many tokens a probe repeats, in a model with this context.
constexpr std::size_t probe_length_within(std::size_t context) {
  return std::clamp<std::size_t>((context - 1) / 2, 2, kProbeLength);
}

/// Each is `first`, then `length` random tokens said twice: the author's inputs, token for token.
template <class Token>
std::vector<std::vector<Token>> random_probes(std::size_t count, std::size_t length, Token first,
                                              std::size_t vocabulary) {
  std::vector probes(count, std::vector<Token>(2 * length + 1, first));
  std::mt19937 engine(0);
  for (std::vector<Token>& tokens : probes) {
    for (std::size_t i = 1; i <= length; ++i)
      tokens[i] = tokens[i + length] = static_cast<Token>(engine() % vocabulary);
  }
  return probes;
}

}  // namespace qkspec
