// One sequence through the model and back, in buffers that one thread reuses.
#pragma once

#include "qk/kernels/training/attention.hpp"
#include "qk/kernels/training/rows.hpp"
#include "qk/train/folded.hpp"

namespace qkspec::train {

class Pass {
 public:
  Pass();

  /// Fills losses(). `weight` is each loss's share of the objective, for backward().
  void forward(const Folded& model, const Sequence& sequence, float weight, bool keep_scores);
  /// Adds the last forward pass's gradient to `d`.
  void backward(Folded& d, const Folded& model, const Transposes& transposes,
                const Sequence& sequence);

  /// losses()[t] is the cross-entropy of predicting tokens[t + 1].
  [[nodiscard]] std::span<const float> losses() const { return {losses_.data(), kLength - 1}; }
  /// Heads are numbered layer · 4 + head.
  kernels::AttentionWeights attention(std::size_t head);
  /// The score of `query` on the key `back` positions before it; needs `keep_scores`.
  [[nodiscard]] float near_score(std::size_t head, std::size_t query, std::size_t back) const;
  /// The mean of q·k/√32, over the queries from `first_query` on, for the key `ahead` positions
  /// later: a score that the causal mask hides.
  [[nodiscard]] double mean_score_ahead(std::size_t head, std::size_t first_query,
                                        std::size_t ahead) const;

 private:
  using PerPosition = std::array<float, kLength>;

  Matrix stream_;              // the residual stream, and in the end its normalised form
  Matrix normalised_;          // the second layer's input
  std::vector<Matrix> qkv_;    // [layer], rotated under `rope`
  std::vector<Matrix> mixed_;  // [layer]
  Matrix logits_;              // replaced by their gradient
  Matrix d_stream_;
  Matrix d_mixed_;  // two heads'
  Matrix d_qkv_;    // one head's
  Aligned<float> weights_;
  Aligned<float> inverse_sums_;
  std::vector<float> near_scores_;
  std::array<PerPosition, kLayers + 1> scales_{};  // of the three norms
  PerPosition losses_{};
};

}  // namespace qkspec::train
