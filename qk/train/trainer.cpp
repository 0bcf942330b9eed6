#include "qk/train/trainer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "qk/support/parallel.hpp"
#include "qk/train/data/paper_streams.hpp"

namespace qkspec::train {
namespace {

using std::size_t;

// Float sums depend on their order. So a batch is cut into shards by its shape alone, each summed
// on its own and then added in order, whichever threads ran them. Each costs a whole gradient.
size_t shard_count(const Shape& shape) { return std::min<size_t>(16, (shape.batch + 1) / 2); }

std::array<std::span<float>, 2> buffers(Folded& folded) {
  const kernels::Panels projected = folded.projected;
  return {folded.parameters.values, {projected.data, projected.size()}};
}

// Adds the shards in order into the first, and leaves the others at zero. Threads share the work
// by ranges of parameters.
void add_into_first(std::span<Folded> shards) {
  constexpr size_t kPieces = 256;
  parallel_for(kPieces, [&](size_t piece, size_t) {
    for (size_t b = 0; b < 2; ++b) {
      const std::span<float> sum = buffers(shards[0])[b];
      const size_t first = sum.size() * piece / kPieces;
      const size_t last = sum.size() * (piece + 1) / kPieces;
      for (Folded& shard : shards.subspan(1)) {
        float* part = buffers(shard)[b].data();
        for (size_t i = first; i < last; ++i) sum[i] += std::exchange(part[i], 0.0F);
      }
    }
  });
}

}  // namespace

Trainer::Trainer(const Recipe& chosen)
    : recipe(chosen),
      constraint(recipe),
      parameters(initial_parameters(recipe)),
      optimiser(parameters.values.size()),
      folded_(recipe),
      transposes_(recipe) {
  if (recipe.variant.streams == Streams::Paper) draw_paper_weights(parameters);
  constraint.enforce(parameters);
  for (size_t s = 0; s < shard_count(recipe.shape); ++s) shards_.emplace_back(recipe);
}

double Trainer::bytes(const Recipe& recipe, size_t threads) {
  constexpr size_t kOtherCopies = 5 + 3;  // to train with, and while saved state is taken up
  const size_t shards = shard_count(recipe.shape);
  const size_t batch = recipe.shape.batch * recipe.shape.context * sizeof(Token);
  return static_cast<double>(sizeof(float) * Parameters::count(recipe) * (shards + kOtherCopies) +
                             batch) +
         static_cast<double>(std::min(threads, shards)) * Pass::bytes(recipe);
}

void Trainer::prepare(const Batch& batch) {
  const size_t length = batch.at(0).tokens.size();
  if (!passes_.empty() && passes_[0].length() != length) passes_.clear();
  while (passes_.size() < std::min(thread_count(), shards_.size()))
    passes_.emplace_back(folded_, transposes_, length);
  fold(folded_, transposes_, parameters);
}

Objective Trainer::differentiate(const Batch& batch) {
  prepare(batch);
  const size_t shards = std::min(shards_.size(), batch.size());
  const auto targets = static_cast<double>(batch.size() * passes_[0].losses().size());
  std::vector<double> losses(shards);
  for (const std::span<float> buffer : buffers(shards_[0])) std::ranges::fill(buffer, 0.0F);
  parallel_for(shards, [&](size_t shard, size_t worker) {
    Pass& pass = passes_[worker];
    for (size_t s = shard; s < batch.size(); s += shards) {
      pass.forward(batch[s], static_cast<float>(1 / targets), false);
      losses[shard] += std::accumulate(pass.losses().begin(), pass.losses().end(), 0.0);
      pass.backward(shards_[shard]);
    }
  });
  add_into_first({shards_.data(), shards});
  fold_backward(shards_[0], folded_, transposes_, parameters);
  return {std::accumulate(losses.begin(), losses.end(), 0.0) / targets,
          constraint.apply(parameters, shards_[0].parameters)};
}

Objective Trainer::step(const Batch& batch) {
  const Objective objective = differentiate(batch);
  if (!std::isfinite(objective.cross_entropy + objective.penalty) ||
      !std::isfinite(update(optimiser, parameters, gradient()))) {
    fail(
        "{}: training diverged at step {}: the loss or its gradient is not finite; "
        "try a lower --rate or --weight, or another --seed",
        run_name(recipe), optimiser.step);
  }
  constraint.enforce(parameters);
  return objective;
}

void Trainer::inspect(const Batch& batch, bool keep_scores,
                      const std::function<void(size_t, Pass&)>& read) {
  prepare(batch);
  parallel_for(passes_.size(), [&](size_t part, size_t worker) {
    for (size_t s = part; s < batch.size(); s += passes_.size()) {
      passes_[worker].forward(batch[s], 0, keep_scores);
      read(s, passes_[worker]);
    }
  });
}

double step_operations(const Recipe& recipe) {
  const Shape& shape = recipe.shape;
  const size_t width = shape.width();
  const size_t tokens = shape.batch * shape.context;
  const size_t outputs = shape.layers * (4 * width + 2 * recipe.mlp_width()) + shape.vocabulary;
  size_t forward = tokens * width * (outputs + shape.layers * (shape.context + 1));
  if (const Folded model(recipe); model.projects_table())
    forward -= (tokens - model.parameters.embedding.rows) * width * 3 * width;
  return 2.0 * 3 * static_cast<double>(forward);  // the backward pass is two products for each one
}

}  // namespace qkspec::train
