#include "qk/train/data/task.hpp"

#include "stats/random.hpp"

namespace qkspec::train {
namespace {

Batch draw_batch(const Shape& shape, stats::Random random) {
  const auto symbol = [&] { return static_cast<Token>(random.below(shape.vocabulary)); };
  Batch batch(shape.batch, {std::vector<Token>(shape.context), std::vector<bool>(shape.context)});
  std::vector<Token> function(shape.vocabulary);
  for (auto& [tokens, noise] : batch) {
    for (Token& value : function) value = symbol();
    for (std::size_t t = 0; t < shape.context; ++t) {
      noise[t] = t == 0 || random.uniform() < kNoiseRate;
      tokens[t] = noise[t] ? symbol() : function[tokens[t - 1]];
    }
  }
  return batch;
}

}  // namespace

Batch task_batch(const Shape& shape, std::uint64_t seed, std::size_t step) {
  return draw_batch(shape, stats::Random(seed, kBatchStream, step));
}

Batch task_evaluation_batch(Shape shape) {
  shape.batch = kPaperShape.batch;
  return draw_batch(shape, stats::Random(0, kEvaluationStream));
}

}  // namespace qkspec::train
