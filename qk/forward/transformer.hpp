// The forward pass of every family, in float32. It holds one layer's weights at a time, and takes a
// whole batch through that layer before it loads the next.
#pragma once

#include "qk/forward/block.hpp"

namespace qkspec::forward {

/// About how many tokens to take through at once: enough to pay for loading each layer.
inline constexpr std::size_t kBatchTokens = 8448;

class Transformer {
 public:
  explicit Transformer(const checkpoint::Model& model);

  /// Replaces the stream's rows by these tokens, from its position.
  void embed(Stream& stream, std::span<const Token> tokens) const;
  void apply(std::size_t layer, std::span<Stream> streams);

  /// Receives a run of one row's logits. Rows are the streams' read rows, counted over all streams.
  /// It is called on any thread, but for one row in the order of the vocabulary.
  using Reader = std::function<void(std::size_t row, Token first, kernels::ConstSpan logits)>;
  /// After the last layer.
  void read_logits(std::span<const Stream> streams, const Reader& reader);
  /// Each read row's cross-entropy on its target.
  std::vector<double> losses(std::span<const Stream> streams, std::span<const Token> targets);

  /// What the logits of a token cost, in layers.
  [[nodiscard]] double logit_cost() const;

 private:
  void provide_workspaces(std::size_t count);

  const checkpoint::Model& model_;
  Block block_;
  kernels::Packed project_in_;
  kernels::Packed project_out_;
  kernels::Packed slab_;  // of the unembedding
  std::vector<Workspace> spaces_;
};

}  // namespace qkspec::forward
