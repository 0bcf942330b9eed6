// The sizes of a model and of its batches.
#pragma once

#include <cstddef>

namespace qkspec::train {

inline constexpr std::size_t kHeadWidth = 32;

/// The defaults are the paper's.
struct Shape {
  std::size_t layers = 2;
  std::size_t heads = 4;  // in each layer
  std::size_t context = 256;
  std::size_t batch = 64;
  std::size_t vocabulary = 64;
  double rotary = 1;  // the share of a head's coordinates that rotate under `rope`

  [[nodiscard]] constexpr std::size_t width() const { return heads * kHeadWidth; }
  [[nodiscard]] constexpr std::size_t all_heads() const { return layers * heads; }
  [[nodiscard]] constexpr std::size_t rotary_pairs() const {
    return static_cast<std::size_t>(rotary * kHeadWidth) / 2;
  }
  bool operator==(const Shape&) const = default;
};

inline constexpr Shape kPaperShape{};
inline constexpr Shape kTextShape{
    .layers = 4, .heads = 4, .context = 160, .batch = 12, .vocabulary = 1024, .rotary = 0.25};

inline constexpr std::size_t kMaxContext = 2048;
inline constexpr std::size_t kMaxVocabulary = 65'536;

}  // namespace qkspec::train
