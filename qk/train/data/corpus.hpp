// A text as tokens, and the windows of it that a language model learns from and is tested on.
#pragma once

#include <deque>

#include "qk/train/data/text_files.hpp"
#include "qk/train/data/vocabulary.hpp"
#include "qk/train/recipe.hpp"

namespace qkspec::train {

/// A window has one token more than the context. One window's worth in every hundred is held out.
class Corpus {
 public:
  /// Without a vocabulary's file, it learns one of the shape's size.
  Corpus(const TextFiles& files, const std::optional<Path>& vocabulary_file, const Shape& shape);

  /// Windows at random places, none of which touches held-out text.
  [[nodiscard]] Batch batch(std::uint64_t seed, std::size_t step) const;
  /// At most 64 of the held-out windows, spread through the text.
  [[nodiscard]] Batch held_out() const;

  Vocabulary vocabulary;
  Text text;
  std::deque<Token> tokens;  // which grows without a second copy

 private:
  // Returns the share of the text that the vocabulary has no tokens for.
  double encode(const TextFiles& files);
  [[nodiscard]] Sequence window_at(std::size_t start) const;
  [[nodiscard]] std::size_t first_held_out() const;

  std::size_t window_;
  std::size_t batch_;
};

}  // namespace qkspec::train
