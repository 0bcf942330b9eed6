#include "qk/scan/sequences.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "qk/forward/sample.hpp"
#include "qk/forward/transformer.hpp"
#include "qk/support/digest.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::scan {
namespace {

using checkpoint::Model;
using forward::Sequence;
using forward::Token;
using std::size_t;

constexpr size_t kHalf = 64;
constexpr size_t kSamples = 32;
constexpr size_t kSampleLength = 128;

Token first_token(const Model& model, const char* option) {
  const auto token = model.architecture.first_token;
  if (!token || *token >= model.tokens.rows) {
    fail(
        "{}: its config has no bos_token_id or eos_token_id within the vocabulary; set one, or "
        "give sequences with {}",
        model.name, option);
  }
  return static_cast<Token>(*token);
}

Sequences read_sequences(const Model& model, const Text& text) {
  const std::string source = text.file->string();
  Sequences sequences = parse_tokens(read_file(*text.file), source);
  sequences.resize(std::min(sequences.size(), text.count.value_or(SIZE_MAX)));
  for (size_t s = 0; s < sequences.size(); ++s) {
    if (const Token most = std::ranges::max(sequences[s]); most >= model.tokens.rows) {
      fail("{}: sequence {} has the token {}, and {} has only {}; use the model's own tokenizer",
           source, s + 1, most, model.name, model.tokens.rows);
    }
    if (sequences[s].size() < 2 || sequences[s].size() > model.longest_sequence()) {
      fail("{}: sequence {} has {} tokens; give {} from 2 to {}", source, s + 1,
           sequences[s].size(), model.name, std::min(kMaxLength, model.longest_sequence()));
    }
  }
  return sequences;
}

void check_probes(const Sequences& sequences, const std::string& source) {
  size_t unrepeated = 0;
  for (size_t s = 0; s < sequences.size(); ++s) {
    const std::span<const Token> tokens = sequences[s];
    if (tokens.size() < 5 || tokens.size() % 2 == 0) {
      fail("{}: sequence {} has {} tokens; a probe is a first token, then two or more said twice",
           source, s + 1, tokens.size());
    }
    const size_t half = tokens.size() / 2;
    unrepeated += std::ranges::equal(tokens.subspan(1, half), tokens.last(half)) ? 0 : 1;
  }
  if (unrepeated > 0) {
    warn(
        fmt::format("{}: {} sequences do not repeat their first half, so dup, ind and the "
                    "induction loss say nothing of induction",
                    source, unrepeated));
  }
}

}  // namespace

Sequences probe_sequences(const Model& model, const Text& text, size_t usual) {
  if (text.file) {
    Sequences sequences = read_sequences(model, text);
    check_probes(sequences, text.file->string());
    return sequences;
  }
  if (model.longest_sequence() <= 2 * kHalf) {
    fail("{}: has only {} positions, and a probe has {}; give shorter ones with --tokens",
         model.name, model.longest_sequence(), 2 * kHalf + 1);
  }
  Sequences sequences(text.count.value_or(usual),
                      Sequence(2 * kHalf + 1, first_token(model, "--tokens")));
  std::mt19937 engine(0);  // the author's inputs, token for token
  for (Sequence& tokens : sequences) {
    for (size_t i = 1; i <= kHalf; ++i)
      tokens[i] = tokens[i + kHalf] = static_cast<Token>(engine() % model.tokens.rows);
  }
  return sequences;
}

Sequences corpus_sequences(const Model& model, const Text& text, std::uint64_t seed) {
  if (text.file) return read_sequences(model, text);
  if (model.longest_sequence() < 2)
    fail("{}: has one position, and so nothing to predict", model.name);
  return forward::sample(model, first_token(model, "--corpus"), text.count.value_or(kSamples),
                         std::min(kSampleLength, model.longest_sequence()), seed);
}

std::vector<std::span<const Sequence>> batches(std::span<const Sequence> all) {
  size_t longest = 1;
  for (const Sequence& tokens : all) longest = std::max(longest, tokens.size());
  const size_t fit = std::max<size_t>(forward::kBatchTokens / longest, 1);
  std::vector<std::span<const Sequence>> result;
  for (size_t left = (all.size() + fit - 1) / fit; left > 0; --left) {
    result.push_back(all.first((all.size() + left - 1) / left));
    all = all.subspan(result.back().size());
  }
  return result;
}

size_t token_count(std::span<const Sequence> sequences) {
  size_t count = 0;
  for (const Sequence& tokens : sequences) count += tokens.size();
  return count;
}

std::string digest(std::span<const Sequence> sequences) {
  std::string text;
  for (const Sequence& tokens : sequences) text += fmt::format("{}\n", fmt::join(tokens, " "));
  return sha256(text);
}

std::string file_digest(const std::optional<Path>& file) {
  return file && std::filesystem::is_regular_file(*file) ? sha256(read_file(*file)) : "";
}

}  // namespace qkspec::scan
