// The token sequences that a model is measured on.
#pragma once

#include "qk/forward/stream.hpp"
#include "qk/support/files.hpp"
#include "qk/support/probes.hpp"

namespace qkspec::scan {

using Sequences = std::vector<forward::Sequence>;

inline constexpr std::size_t kMaxSequences = 100'000;
inline constexpr std::size_t kMaxLength = 8193;

/// Token ids, a sequence a line, as people save them: docs/tables.md has the rules.
Sequences parse_tokens(std::string_view bytes, const std::string& source);

/// A file of token ids, read once: it may be a pipe, or change while the work goes on.
struct TokenFile {
  /// With `given` sequences, the path only names them.
  explicit TokenFile(const std::optional<Path>& path, Sequences given = {});

  std::string name;       // empty if there is no file
  Sequences sequences{};  // then none
};

/// Probes [first token, s, s]: at most `count` of the file's; or else that many, or `usual`, with
/// `length` tokens of s from std::mt19937. Without `first`, they start with the model's own first
/// token.
Sequences probe_sequences(const checkpoint::Model& model, const TokenFile& file,
                          std::optional<std::size_t> count, std::size_t usual,
                          std::optional<std::size_t> length = {},
                          std::optional<std::size_t> first = {});
/// The file's sequences, or else 32 of 128 tokens that the model itself draws.
Sequences corpus_sequences(const checkpoint::Model& model, const TokenFile& file,
                           std::optional<std::size_t> count, std::uint64_t seed,
                           std::optional<std::size_t> first = {});
/// Fails unless the model has these tokens, and room for them. `what` names the sequence.
void require_readable(const checkpoint::Model& model, const forward::Sequence& tokens,
                      const std::string& what);

/// The longest sequence that the model can read and was trained on.
std::size_t usual_context(const checkpoint::Model& model);
/// Warns if the model was trained on shorter sequences.
void warn_past_context(const checkpoint::Model& model, std::size_t length);

/// Even runs of at most forward::kBatchTokens tokens, or of one sequence.
std::vector<std::span<const forward::Sequence>> batches(std::span<const forward::Sequence> all);

std::size_t token_count(std::span<const forward::Sequence> sequences);

/// Names a text to the journal, so that a resumed job cannot mix two.
std::string digest(std::span<const forward::Sequence> sequences);

}  // namespace qkspec::scan
