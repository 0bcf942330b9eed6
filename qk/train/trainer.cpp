#include "qk/train/trainer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "qk/support/parallel.hpp"

namespace qkspec::train {
namespace {

using std::size_t;

// Float sums depend on their order. So a batch is cut into a fixed number of shards, each summed
// on its own and then added in order, whichever threads ran them.
constexpr size_t kShards = 16;

std::array<std::span<float>, 2> buffers(Folded& folded) {
  const kernels::Panels projected = folded.projected;
  return {folded.parameters.values, {projected.data, projected.size()}};
}

// Adds the shards in order into the first. Threads share the work by ranges of parameters.
void add_into_first(std::span<Folded> shards) {
  constexpr size_t kPieces = 64;
  parallel_for(kPieces, [&](size_t piece, size_t) {
    for (size_t b = 0; b < 2; ++b) {
      const std::span<float> sum = buffers(shards[0])[b];
      const size_t last = sum.size() * (piece + 1) / kPieces;
      for (Folded& shard : shards.subspan(1)) {
        const float* part = buffers(shard)[b].data();
        for (size_t i = sum.size() * piece / kPieces; i < last; ++i) sum[i] += part[i];
      }
    }
  });
}

}  // namespace

Trainer::Trainer(const Recipe& chosen)
    : recipe(chosen),
      constraint(recipe),
      parameters(initial_parameters(recipe.positions, recipe.seed)),
      gradient(recipe.positions),
      optimiser(parameters.values.size()),
      paper_batches_(PaperBatches::for_training(recipe.seed)),
      folded_(recipe.positions) {
  if (recipe.variant.streams == Streams::Paper) draw_paper_weights(parameters, recipe.seed);
  constraint.enforce(parameters);
  for (size_t s = 0; s < kShards; ++s) shards_.emplace_back(recipe.positions);
}

Batch Trainer::next_batch() {
  return recipe.variant.streams == Streams::Paper ? paper_batches_.at(optimiser.step)
                                                  : training_batch(recipe.seed, optimiser.step);
}

Batch Trainer::evaluation_batch() const {
  return recipe.variant.streams == Streams::Paper ? PaperBatches::for_evaluation().at(0)
                                                  : train::evaluation_batch();
}

void Trainer::prepare() {
  passes_.resize(std::min(thread_count(), kShards));
  fold(folded_, transposes_, parameters);
}

Objective Trainer::differentiate(const Batch& batch) {
  prepare();
  const size_t shards = std::min(kShards, batch.size());
  const auto targets = static_cast<double>(batch.size() * (kLength - 1));
  std::vector<double> losses(shards);
  parallel_for(shards, [&](size_t shard, size_t worker) {
    Pass& pass = passes_[worker];
    Folded& own = shards_[shard];
    for (const std::span<float> buffer : buffers(own)) {
      std::fill(buffer.begin(), buffer.end(), 0.0F);
    }
    for (size_t s = shard; s < batch.size(); s += shards) {
      pass.forward(folded_, batch[s], static_cast<float>(1 / targets), false);
      losses[shard] += std::accumulate(pass.losses().begin(), pass.losses().end(), 0.0);
      pass.backward(own, folded_, transposes_, batch[s]);
    }
  });
  add_into_first({shards_.data(), shards});
  fold_backward(gradient, shards_[0], folded_, transposes_, parameters);
  return {std::accumulate(losses.begin(), losses.end(), 0.0) / targets,
          constraint.apply(parameters, gradient)};
}

Objective Trainer::step(const Batch& batch) {
  const Objective objective = differentiate(batch);
  if (!std::isfinite(objective.cross_entropy + objective.penalty) ||
      !std::isfinite(update(optimiser, recipe.variant.rate, parameters.values, gradient.values))) {
    fail(
        "training diverged at step {}: the loss or its gradient is not finite; "
        "try a lower --rate or --weight, or another --seed",
        optimiser.step);
  }
  constraint.enforce(parameters);
  return objective;
}

void Trainer::inspect(const Batch& batch, const std::function<void(size_t, Pass&)>& read) {
  prepare();
  parallel_for(kShards, [&](size_t shard, size_t worker) {
    for (size_t s = shard; s < batch.size(); s += kShards) {
      passes_[worker].forward(folded_, batch[s], 0, true);
      read(s, passes_[worker]);
    }
  });
}

double step_operations(Positions positions) {
  const size_t linear_outputs = 3 * kWidth + kLayers * kWidth + kSymbols;
  const size_t attention = kLayers * 2 * kWidth * kLength * (kLength + 1) / 2;
  const size_t table_rows = kSymbols + (positions == Positions::Ape ? kLength : 0);
  const size_t forward = kBatchSize * (kLength * kWidth * linear_outputs + attention) +
                         table_rows * kWidth * 3 * kWidth;
  return 2.0 * 3 * static_cast<double>(forward);  // the backward pass is two products for each one
}

}  // namespace qkspec::train
