// Attention for every family, on one stream at a time.
#pragma once

#include "qk/forward/stream.hpp"

namespace qkspec::forward {

/// A norm in float32. An empty one changes nothing.
class Norm {
 public:
  Norm() = default;
  Norm(const checkpoint::Norm& norm, const checkpoint::Architecture& architecture);

  [[nodiscard]] bool empty() const { return gain_.empty(); }
  /// With the gains from `first` on. Returns the scale that standardised x.
  float operator()(kernels::Span out, kernels::ConstSpan x, std::size_t first = 0) const;

 private:
  std::vector<float> gain_;
  std::vector<float> bias_;
  bool centres_ = false;
  float epsilon_ = 0;
};

/// One thread's working space.
class Attention {
 public:
  explicit Attention(const checkpoint::Model& model) : model_(model), a_(model.architecture) {}

  /// The stream's rows of `qkv` and `mixed` start at `top`. A row of `qkv` is all queries, all
  /// keys, all values, and is changed in place.
  void run(std::size_t layer, Stream& stream, kernels::Rows& qkv, kernels::Rows& mixed,
           std::size_t top);

 private:
  void prepare(std::size_t layer, const Stream& stream, kernels::Rows& qkv, std::size_t top);
  void find_turns(const Rotary& rotary, std::size_t length);
  void rotate(kernels::Span head, const Rotary& rotary, std::size_t position) const;
  void add_alibi(kernels::Span scores, std::size_t head, std::size_t query,
                 std::size_t first_key) const;
  void pack(const kernels::Rows& source, std::size_t top, std::size_t column, std::size_t keys);
  void weigh(std::size_t layer, std::size_t head, const Stream& stream, std::size_t first,
             std::size_t count);

  const checkpoint::Model& model_;
  const checkpoint::Architecture& a_;
  std::vector<std::pair<float, float>> turns_;  // cosine and sine, by position and pair
  const std::vector<double>* turns_of_ = nullptr;
  kernels::Packed keys_;
  kernels::Packed values_;
  kernels::Rows scores_;
  kernels::Rows weights_;
  kernels::Rows outputs_;
  std::map<std::size_t, eig::Matrix> removed_;  // from each ablated head of this layer
};

}  // namespace qkspec::forward
