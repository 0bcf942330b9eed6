#include "qk/scan/sequences.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "qk/checkpoint/tokenizer.hpp"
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

constexpr size_t kSamples = 32;
constexpr size_t kSampleLength = 128;
// A larger vocabulary is a language's, and its tokenizer is somewhere.
constexpr size_t kMostSymbolsOfATask = 4096;

Token first_token(const Model& model, std::optional<size_t> given) {
  const checkpoint::Architecture& a = model.architecture;
  const auto known = [&](size_t token) { return token < model.tokens.rows; };
  if (given && !known(*given))
    fail("{}: has no token {}; give a --first-token under {}", model.name, *given,
         model.tokens.rows);
  if (const std::optional<size_t> own = given ? given : tokenizer_first_token(model.source)) {
    if (known(*own)) return static_cast<Token>(*own);
    fail(
        "{}: its tokenizer starts a text with token {}, and the model has only {}; "
        "save the model's own tokenizer beside it, or give --first-token",
        model.name, *own, model.tokens.rows);
  }
  if (const auto named = std::ranges::find_if(a.first_tokens, known); named != a.first_tokens.end())
    return static_cast<Token>(*named);
  if (a.stack == checkpoint::Stack::Encoder || model.tokens.rows > kMostSymbolsOfATask)
    fail(
        "{}: neither a tokenizer nor its config says which token comes first in a text, as [CLS] does in BERT; "
        "save the tokenizer beside the model, or give its id as --first-token N (first_token=N in Python)",
        model.name);
  // A decoder of a made-up task has no tokenizer, and no such token.
  const size_t token = a.padding_token && known(*a.padding_token) ? *a.padding_token : 0;
  warn(fmt::format(
      "{}: neither a tokenizer nor its config says which token comes first in a text, so sequences start with token {}, which can change where heads attend; "
      "save the tokenizer beside the model, or give --first-token",
      model.name, token));
  return static_cast<Token>(token);
}

Sequences given_sequences(const Model& model, const TokenFile& file, std::optional<size_t> count) {
  Sequences sequences = file.sequences;
  if (count > sequences.size())
    warn(fmt::format("{}: has only {} sequences, where --sequences asks for {}", file.name,
                     sequences.size(), *count));
  sequences.resize(std::min(sequences.size(), count.value_or(SIZE_MAX)));
  size_t longest = 0;
  for (size_t s = 0; s < sequences.size(); ++s) {
    if (sequences[s].size() < 2)
      fail("{}: sequence {} has {}; give at least 2, a sequence a line", file.name, s + 1,
           sequences[s].empty() ? "no tokens" : "1 token");
    require_readable(model, sequences[s], fmt::format("{}: sequence {}", file.name, s + 1));
    longest = std::max(longest, sequences[s].size());
  }
  warn_past_context(model, longest);
  return sequences;
}

void check_probes(const Sequences& sequences, const std::string& source) {
  for (size_t s = 0; s < sequences.size(); ++s) {
    const std::span<const Token> tokens = sequences[s];
    if (tokens.size() < 5 || tokens.size() % 2 == 0) {
      fail("{}: sequence {} has {} tokens; a probe is a first token, then two or more said twice",
           source, s + 1, tokens.size());
    }
    const size_t half = tokens.size() / 2;
    if (!std::ranges::equal(tokens.subspan(1, half), tokens.last(half)))
      fail(
          "{}: sequence {} does not repeat its first half, so dup, ind and the induction loss would mean nothing; "
          "give a first token and then the same tokens twice, or for other text use ablate --corpus or qkspec.attention",
          source, s + 1);
  }
}

}  // namespace

TokenFile::TokenFile(const std::optional<Path>& path, Sequences given)
    : name(path.value_or("")), sequences(std::move(given)) {
  if (path && sequences.empty()) sequences = parse_tokens(read_file(*path), name);
}

size_t usual_context(const Model& model) {
  return std::min(model.longest_sequence(), model.architecture.trained_context);
}

void warn_past_context(const Model& model, size_t length) {
  if (length > usual_context(model))
    warn(fmt::format("{}: sequences of {} tokens outrun the {} positions that it was trained on",
                     model.name, length, usual_context(model)));
}

void require_readable(const Model& model, const Sequence& tokens, const std::string& what) {
  if (const Token most = std::ranges::max(tokens); most >= model.tokens.rows) {
    fail("{} has the token {}, and {} has only {}; use the model's own tokenizer", what, most,
         model.name, model.tokens.rows);
  }
  if (const size_t most = std::min(kMaxLength, model.longest_sequence()); tokens.size() > most)
    fail("{} has {} tokens; give {} at most {}", what, tokens.size(), model.name, most);
}

Sequences probe_sequences(const Model& model, const TokenFile& file, std::optional<size_t> count,
                          size_t usual, std::optional<size_t> length, std::optional<size_t> first) {
  if (!file.sequences.empty()) {
    Sequences sequences = given_sequences(model, file, count);
    check_probes(sequences, file.name);
    return sequences;
  }
  const size_t half = length.value_or(probe_length_within(usual_context(model)));
  if (2 * half + 1 > model.longest_sequence()) {
    fail("{}: has only {} positions, and a probe has {}; lower --probe-length", model.name,
         model.longest_sequence(), 2 * half + 1);
  }
  if (!length && half < kProbeLength) {
    warn(fmt::format(
        "{}: has only {} positions, so its probes repeat {} tokens and not the usual {}",
        model.name, usual_context(model), half, kProbeLength));
  }
  warn_past_context(model, 2 * half + 1);
  return random_probes<Token>(count.value_or(usual), half, first_token(model, first),
                              model.tokens.rows);
}

Sequences corpus_sequences(const Model& model, const TokenFile& file, std::optional<size_t> count,
                           std::uint64_t seed, std::optional<size_t> first) {
  if (!file.sequences.empty()) return given_sequences(model, file, count);
  if (usual_context(model) < 2) fail("{}: has one position, and so nothing to predict", model.name);
  if (!model.architecture.causal)
    fail(
        "{}: has no causal mask, and so cannot write its own text; "
        "give --corpus, or --loss induction",
        model.name);
  return forward::sample(model, first_token(model, first), count.value_or(kSamples),
                         std::min(kSampleLength, usual_context(model)), seed);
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

}  // namespace qkspec::scan
