// One layer: its weights in float32, and what it does to a few streams.
#pragma once

#include "qk/forward/attention.hpp"

namespace qkspec::forward {

/// The outputs of `parts`, one after another, as a right factor. It works on every thread.
void pack(kernels::Packed& packed, std::span<const checkpoint::Linear> parts);

/// What one thread writes to.
struct Workspace {
  explicit Workspace(const checkpoint::Model& model) : attention(model) {}

  Attention attention;
  kernels::Rows normalised;
  kernels::Rows qkv;
  kernels::Rows mixed;
  kernels::Rows hidden;
  kernels::Rows gates;
  kernels::Rows update;
};

class Block {
 public:
  explicit Block(const checkpoint::Model& model) : model_(model), a_(model.architecture) {}

  /// Replaces the weights that it holds.
  void load(std::size_t layer);
  void apply(std::span<Stream> streams, Workspace& space) const;

 private:
  void normalise(Workspace& space, const std::vector<float*>& rows, const Norm& norm) const;
  void add(const std::vector<float*>& rows, const std::vector<float*>& inputs,
           const kernels::Packed& weights, const Norm& norm, Workspace& space) const;

  const checkpoint::Model& model_;
  const checkpoint::Architecture& a_;
  std::size_t layer_ = SIZE_MAX;
  Norm attention_norm_;
  Norm attention_output_norm_;
  Norm mlp_norm_;
  Norm mlp_output_norm_;
  kernels::Packed qkv_;
  kernels::Packed out_;
  kernels::Packed gate_;
  kernels::Packed up_;
  kernels::Packed down_;
};

}  // namespace qkspec::forward
