// The token sequences that a model is measured on.
#pragma once

#include "qk/forward/stream.hpp"
#include "qk/support/files.hpp"

namespace qkspec::scan {

using Sequences = std::vector<forward::Sequence>;

inline constexpr std::size_t kMaxSequences = 100'000;
inline constexpr std::size_t kMaxLength = 8193;

/// Token ids, a sequence a line, as people save them: docs/tables.md has the rules.
Sequences parse_tokens(std::string_view bytes, const std::string& source);

/// Which sequences to use: a file's, or those made for the model; and at most how many.
struct Text {
  std::optional<Path> file{};
  std::optional<std::size_t> count{};
};

/// Probes [first token, s, s]: a file's, or else `usual` with 64 tokens of s from std::mt19937.
Sequences probe_sequences(const checkpoint::Model& model, const Text& text, std::size_t usual);
/// A file's sequences, or else 32 of 128 tokens that the model itself draws.
Sequences corpus_sequences(const checkpoint::Model& model, const Text& text, std::uint64_t seed);

/// Even runs of at most forward::kBatchTokens tokens, or of one sequence.
std::vector<std::span<const forward::Sequence>> batches(std::span<const forward::Sequence> all);

std::size_t token_count(std::span<const forward::Sequence> sequences);

/// These name a text to the journal, so that a resumed job cannot mix two. A pipe has no digest.
std::string digest(std::span<const forward::Sequence> sequences);
std::string file_digest(const std::optional<Path>& file);

}  // namespace qkspec::scan
