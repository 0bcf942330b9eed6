#include "qk/scan/attend.hpp"

#include <algorithm>
#include <cmath>

#include "qk/forward/transformer.hpp"
#include "qk/scan/checkpoints.hpp"
#include "qk/scan/sequences.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::scan {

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
  std::vector<float> weights(heads.size() * n * n);
  forward::Stream stream;
  stream.watch = [&](const forward::AttentionRow& row) {
    for (std::size_t i = 0; i < heads.size(); ++i) {
      if (heads[i] == spectra::HeadIndex{row.layer, row.head})
        std::ranges::copy(row.weights, &weights[(i * n + row.query) * n + row.first_key]);
    }
  };
  forward::Transformer transformer(model);
  transformer.embed(stream, tokens);
  const std::size_t layers = std::max_element(heads.begin(), heads.end())->layer + 1;
  Progress progress(model.name + " attention", static_cast<double>(layers));
  for (std::size_t layer = 0; layer < layers; ++layer) {
    transformer.apply(layer, {&stream, 1});
    progress.advance(1);
  }
  if (std::ranges::any_of(weights, [](float weight) { return std::isnan(weight); }))
    fail("{}: its attention is NaN; use a checkpoint from before it diverged", model.name);
  return weights;
}

}  // namespace qkspec::scan
