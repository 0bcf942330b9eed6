#include "qk/train/data/task.hpp"

#include "stats/random.hpp"

namespace qkspec::train {
namespace {

Batch draw_batch(stats::Random random) {
  const auto symbol = [&] { return static_cast<std::uint8_t>(random.below(kSymbols)); };
  Batch batch(kBatchSize);
  for (auto& [tokens, noise] : batch) {
    std::array<std::uint8_t, kSymbols> function{};
    for (auto& value : function) value = symbol();
    for (std::size_t t = 0; t < kLength; ++t) {
      noise[t] = t == 0 || random.uniform() < kNoiseRate;
      tokens[t] = noise[t] ? symbol() : function[tokens[t - 1]];
    }
  }
  return batch;
}

}  // namespace

Batch training_batch(std::uint64_t seed, std::size_t step) {
  return draw_batch(stats::Random(seed, kBatchStream, step));
}

Batch evaluation_batch() { return draw_batch(stats::Random(0, kEvaluationStream)); }

}  // namespace qkspec::train
