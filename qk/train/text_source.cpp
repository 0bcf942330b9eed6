// The probes and the measures are those of `scan`, which tests/train holds this to.
#include <algorithm>
#include <numeric>

#include "qk/schema/columns.hpp"
#include "qk/support/probes.hpp"
#include "qk/train/data/corpus.hpp"
#include "qk/train/head_columns.hpp"
#include "qk/train/source.hpp"
#include "stats/describe.hpp"

namespace qkspec::train {
namespace {

using std::size_t;

Batch draw_probes(const Shape& shape, Token first) {
  const size_t half = probe_length_within(shape.context);
  Batch probes;
  for (std::vector<Token>& tokens : random_probes(kProbes, half, first, shape.vocabulary))
    probes.push_back({std::move(tokens)});
  return probes;
}

double mean_of(std::span<const float> losses) {
  return std::accumulate(losses.begin(), losses.end(), 0.0) / static_cast<double>(losses.size());
}

double mean_loss(Trainer& trainer, const Batch& batch) {
  std::vector<double> losses(batch.size());
  trainer.inspect(batch, false, [&](size_t s, Pass& pass) { losses[s] = mean_of(pass.losses()); });
  return stats::mean(losses);
}

void add_probe_columns(Row& row, Trainer& trainer, const Batch& probes) {
  const size_t half = probes[0].tokens.size() / 2;
  std::vector<HeadBehaviour> heads(trainer.recipe.shape.all_heads());
  std::vector<std::vector<HeadBehaviour>> by_probe(probes.size(), heads);
  std::vector<double> gains(probes.size());
  trainer.inspect(probes, false, [&](size_t s, Pass& pass) {
    // The first token of the repeat cannot be foreseen, and counts in neither half.
    gains[s] = mean_of(pass.losses().last(half - 1)) - mean_of(pass.losses().subspan(1, half - 1));
    for (size_t head = 0; head < heads.size(); ++head) {
      const kernels::AttentionWeights attention = pass.attention(head);
      for (size_t query = half + 1; query <= 2 * half; ++query) {
        by_probe[s][head].prev += attention.at(query, query - 1);
        by_probe[s][head].ind += attention.at(query, query - half + 1);
      }
    }
  });
  const auto queries = static_cast<double>(probes.size() * half);
  for (const std::vector<HeadBehaviour>& sums : by_probe) {
    for (size_t head = 0; head < heads.size(); ++head) {
      heads[head].prev += sums[head].prev / queries;
      heads[head].ind += sums[head].ind / queries;
    }
  }
  row.emplace_back(column::kIclScore, stats::mean(gains));
  add_summary_columns(row, trainer, heads);
  add_head_columns(row, trainer.parameters, heads);
}

}  // namespace

Source text_source(const Recipe& recipe, const Corpus& corpus) {
  const auto batch = [&corpus, seed = recipe.seed](size_t step) {
    return corpus.batch(seed, step);
  };
  const auto evaluate =
      [batch, held_out = corpus.held_out(),
       probes = draw_probes(recipe.shape, corpus.vocabulary.first_token())](Trainer& trainer) {
        Row row{{column::kLoss, mean_loss(trainer, batch(trainer.optimiser.step))},
                {column::kHeldOutLoss, mean_loss(trainer, held_out)}};
        add_probe_columns(row, trainer, probes);
        return row;
      };
  return {batch, evaluate};
}

}  // namespace qkspec::train
