#include "qk/scan/attend.hpp"

#include <algorithm>
#include <cmath>

#include "qk/forward/transformer.hpp"
#include "qk/scan/checkpoints.hpp"
#include "qk/scan/sequences.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::scan {
namespace {

constexpr std::size_t kTraceLength = 32;

// Takes the tokens through the layers as far as the last of `heads`, and returns their attention.
std::vector<float> watch_heads(const checkpoint::Model& model, forward::Transformer& transformer,
                               forward::Stream& stream, const forward::Sequence& tokens,
                               const std::vector<spectra::HeadIndex>& heads) {
  const std::size_t n = tokens.size();
  std::vector<float> weights(heads.size() * n * n);
  stream.watch = [&](const forward::AttentionRow& row) {
    for (std::size_t i = 0; i < heads.size(); ++i) {
      if (heads[i] == spectra::HeadIndex{row.layer, row.head})
        std::ranges::copy(row.weights, &weights[(i * n + row.query) * n + row.first_key]);
    }
  };
  transformer.embed(stream, tokens);
  const std::size_t layers = std::max_element(heads.begin(), heads.end())->layer + 1;
  Progress progress(model.name + " attention", static_cast<double>(layers));
  for (std::size_t layer = 0; layer < layers; ++layer) {
    transformer.apply(layer, {&stream, 1});
    progress.advance(1);
  }
  stream.watch = nullptr;
  if (std::ranges::any_of(weights, [](float weight) { return std::isnan(weight); }))
    fail("{}: its attention is NaN; use a checkpoint from before it diverged", model.name);
  return weights;
}

}  // namespace

std::vector<float> attend(const checkpoint::Source& source, const forward::Sequence& tokens,
                          const std::vector<spectra::HeadIndex>& heads) {
  constexpr std::size_t kMostWeights = std::size_t{1} << 28;
  const std::size_t n = tokens.size();
  require_heads(source, heads);
  if (n == 0 || heads.empty()) fail("{}: needs at least one token and one head", source.name);
  if (heads.size() * n * n > kMostWeights)
    fail(
        "{}: {} heads on {} tokens are past the limit of {} weights; "
        "choose fewer heads, or less text",
        source.name, heads.size(), n, kMostWeights);
  const checkpoint::Model model(source, checkpoint::Parts::All);
  warn_of_unread(model);
  require_readable(model, tokens, "the text");
  warn_past_context(model, n);
  forward::Transformer transformer(model);
  forward::Stream stream;
  return watch_heads(model, transformer, stream, tokens, heads);
}

Trace trace(const checkpoint::Source& source) {
  const checkpoint::Model model(source, checkpoint::Parts::All);
  const checkpoint::Architecture& a = model.architecture;
  Trace found;
  // A probe's random half, without the repeat.
  const std::size_t n = std::min(kTraceLength, usual_context(model));
  const forward::Sequence probe = random_probes<forward::Token>(1, n, 0, model.tokens.rows)[0];
  found.tokens.assign(probe.end() - static_cast<std::ptrdiff_t>(n), probe.end());
  std::vector<spectra::HeadIndex> heads(a.layers * a.heads);
  for (std::size_t i = 0; i < heads.size(); ++i) heads[i] = {i / a.heads, i % a.heads};
  forward::Transformer transformer(model);
  forward::Stream stream;
  found.attention = watch_heads(model, transformer, stream, found.tokens, heads);
  forward::Sequence targets(found.tokens.begin() + 1, found.tokens.end());
  targets.push_back(found.tokens[0]);
  if (model.predicts()) found.losses = transformer.losses({&stream, 1}, targets);
  return found;
}

}  // namespace qkspec::scan
