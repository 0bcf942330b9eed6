#include "qk/forward/sample.hpp"

#include <algorithm>
#include <numeric>

#include "qk/forward/transformer.hpp"
#include "qk/support/progress.hpp"
#include "stats/random.hpp"

namespace qkspec::forward {
namespace {

using std::size_t;

constexpr size_t kAtOnce = 32;

Token draw(kernels::Span logits, stats::Random random) {
  kernels::softmax(logits, logits);
  double left = random.uniform() * std::accumulate(logits.begin(), logits.end(), 0.0);
  Token token = 0;
  while (token + 1 < logits.size() && (left -= logits[token]) >= 0) ++token;
  return token;
}

}  // namespace

std::vector<Sequence> sample(const checkpoint::Model& model, Token first, size_t count,
                             size_t length, std::uint64_t seed) {
  const checkpoint::Architecture& a = model.architecture;
  std::vector<Sequence> sequences(count, {first});
  Transformer transformer(model);
  Progress progress(model.name + " samples", static_cast<double>(count * (length - 1)));
  kernels::Rows logits;
  for (size_t top = 0; top < count; top += kAtOnce) {
    std::vector<Stream> streams(std::min(kAtOnce, count - top));
    for (Stream& stream : streams) {
      stream.memory.resize(a.layers);
      for (kernels::Rows& rows : stream.memory) rows.resize(length, 2 * a.key_heads * a.head_width);
    }
    logits.resize(streams.size(), model.tokens.rows);
    for (size_t position = 0; position + 1 < length; ++position) {
      for (size_t s = 0; s < streams.size(); ++s) {
        streams[s].position = position;
        transformer.embed(streams[s], std::span(sequences[top + s]).last(1));
      }
      for (size_t layer = 0; layer < a.layers; ++layer) transformer.apply(layer, streams);
      transformer.read_logits(streams, [&](size_t row, Token token, kernels::ConstSpan run) {
        std::ranges::copy(run, &logits[row][token]);
      });
      for (size_t s = 0; s < streams.size(); ++s)
        sequences[top + s].push_back(draw(logits[s], stats::Random(seed, top + s, position)));
      progress.advance(static_cast<double>(streams.size()));
    }
  }
  return sequences;
}

}  // namespace qkspec::forward
