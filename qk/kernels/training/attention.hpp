// Causal attention for one head of width 32, forward and backward.
//
// Queries go in blocks of 32. A block's scores are kept transposed, a key to a row and a query to
// a lane, so the softmax needs no sum across lanes, and keys after the block are never touched.
#pragma once

#include "qk/kernels/panels.hpp"

namespace qkspec::kernels {

/// Scores are reported for a query's own position and the 8 before it.
inline constexpr std::size_t kNearOffsets = 9;
inline constexpr std::size_t kMaxAttentionLength = 2048;

/// What the forward pass keeps: unnormalised weights, and each query's 1/sum.
struct AttentionWeights {
  float* unnormalised;  // size(length) floats
  float* inverse_sums;  // length floats

  static constexpr std::size_t size(std::size_t length) {
    return length * (length + kPanelWidth) / 2;
  }
  [[nodiscard]] float* block(std::size_t first_query) const {
    return unnormalised + size(first_query);
  }
  [[nodiscard]] float at(std::size_t query, std::size_t key) const {
    const std::size_t lane = query % kPanelWidth;
    return block(query - lane)[key * kPanelWidth + lane] * inverse_sums[query];
  }
};

/// mixed = softmax(q·kᵀ/√32 + slope·(j − i))·v, where `qkv` is three panels and `mixed` one.
/// Unless null, near_scores[9·i + n] receives the score of query i on key i − n, for i ≥ n.
void attend(Panels mixed, AttentionWeights weights, ConstPanels qkv, float slope,
            float* near_scores);

/// Assigns d_qkv from d_mixed and the forward pass's arguments.
void attend_backward(Panels d_qkv, ConstPanels d_mixed, ConstPanels mixed, AttentionWeights weights,
                     ConstPanels qkv);

}  // namespace qkspec::kernels
