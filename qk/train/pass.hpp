// One sequence through the model and back, in buffers that one thread reuses.
#pragma once

#include "qk/kernels/training/attention.hpp"
#include "qk/kernels/training/rows.hpp"
#include "qk/train/data/batch.hpp"
#include "qk/train/folded.hpp"

namespace qkspec::train {

class Pass {
 public:
  /// For sequences of `length` tokens. It reads `model` and `transposes` as they are at each call.
  Pass(const Folded& model, const Transposes& transposes, std::size_t length);

  /// About how much memory one needs for the recipe's whole context.
  static double bytes(const Recipe& recipe);

  /// Fills losses(). `weight` is each loss's share of the objective, for backward().
  void forward(const Sequence& sequence, float weight, bool keep_scores);
  /// Adds the last forward pass's gradient to `d`.
  void backward(Folded& d);

  [[nodiscard]] std::size_t length() const { return losses_.size() + 1; }
  /// losses()[t] is the cross-entropy of predicting tokens[t + 1].
  [[nodiscard]] std::span<const float> losses() const { return losses_; }
  /// Heads are numbered through the model, layer by layer.
  kernels::AttentionWeights attention(std::size_t head);
  /// The score of `query` on the key `back` positions before it; needs `keep_scores`.
  [[nodiscard]] float near_score(std::size_t head, std::size_t query, std::size_t back) const;
  /// The mean of q·k/√32, over the queries from `first_query` on, for the key `ahead` positions
  /// later: a score that the causal mask hides.
  [[nodiscard]] double mean_score_ahead(std::size_t head, std::size_t first_query,
                                        std::size_t ahead) const;

 private:
  struct Normalised {
    Matrix rows;
    std::vector<float> scales;
  };
  /// What a layer keeps for the backward pass.
  struct Kept {
    Normalised attention_input;
    Matrix qkv;  // rotated under `rope`
    Matrix mixed;
    Normalised mlp_input;
    Matrix hidden;
    Matrix slopes;  // of GELU
  };

  [[nodiscard]] Normalised room_for_norm(std::size_t columns) const;
  [[nodiscard]] kernels::Lookup input_rows(const float* scales) const;
  [[nodiscard]] bool reads_table(std::size_t layer) const;
  void attention_forward(std::size_t layer, bool keep_scores);
  void attention_backward(std::size_t layer, Folded& d);
  void mlp_forward(std::size_t layer);
  void mlp_backward(std::size_t layer, const Layer& d);

  const Folded& model_;
  const Transposes& transposes_;
  const Recipe& recipe_;
  std::size_t rows_;
  std::vector<Token> tokens_;
  Aligned<float> angles_;
  Matrix stream_;
  std::vector<Kept> layers_;
  Normalised output_;
  Matrix logits_;  // replaced by their gradient
  std::vector<float> losses_;
  Aligned<float> weights_;
  Aligned<float> inverse_sums_;
  std::vector<float> near_scores_;
  Matrix d_stream_;
  Matrix d_input_;  // of a block, after its norm
  Matrix d_hidden_;
  Matrix d_mixed_;
  Matrix d_qkv_;  // of one head
};

}  // namespace qkspec::train
