#include "qk/train/data/paper_streams.hpp"

#include <cmath>
#include <numbers>

namespace qkspec::train {
namespace {

using kernels::Panels;
using std::size_t;

constexpr size_t kSymbols = kPaperShape.vocabulary;
constexpr size_t kLength = kPaperShape.context;
constexpr size_t kBatchSize = kPaperShape.batch;
constexpr size_t kDrawsPerBatch = kBatchSize * (kSymbols + 1 + 2 * (kLength - 1));

float uniform(std::mt19937& stream) { return static_cast<float>(stream() & 0xFFFFFFU) * 0x1p-24F; }

Token symbol(std::mt19937& stream) { return static_cast<Token>(stream() % kSymbols); }

// Row by row, by Box–Muller on blocks of 16, in which entry j is paired with entry j + 8.
void draw(Panels matrix, std::mt19937& stream) {
  constexpr size_t kHalf = 8;
  const auto deviation = static_cast<float>(start_deviation({}, Role::Reader));
  for (size_t i = 0; i < matrix.rows; ++i) {
    for (size_t first = 0; first < matrix.columns(); first += 2 * kHalf) {
      float* block = &matrix.at(i, first);
      for (size_t j = 0; j < 2 * kHalf; ++j) block[j] = uniform(stream);
      for (size_t j = 0; j < kHalf; ++j) {
        const float radius = std::sqrt(-2 * std::log(1 - block[j]));
        const float angle = 2 * std::numbers::pi_v<float> * block[j + kHalf];
        block[j] = radius * std::cos(angle) * deviation;
        block[j + kHalf] = radius * std::sin(angle) * deviation;
      }
    }
  }
}

}  // namespace

void draw_paper_weights(Parameters& parameters) {
  std::mt19937 stream(parameters.recipe.seed);
  draw(parameters.embedding, stream);
  for (const Layer& layer : parameters.layers) {
    for (size_t h = 0; h < kPaperShape.heads; ++h) draw(layer.query(h), stream);
    draw(layer.out.weight, stream);
    for (size_t h = 0; h < kPaperShape.heads; ++h) draw(layer.key(h), stream);
    for (size_t h = 0; h < kPaperShape.heads; ++h) draw(layer.value(h), stream);
  }
  draw(parameters.unembedding.linear.weight, stream);
}

Batch PaperBatches::at(size_t index) {
  if (index < next_) {
    stream_ = start_;
    next_ = 0;
  }
  stream_.discard((index - next_) * kDrawsPerBatch);
  next_ = index + 1;

  std::array<std::array<Token, kSymbols>, kBatchSize> functions{};
  for (auto& function : functions) {
    for (auto& value : function) value = symbol(stream_);
  }
  Batch batch(kBatchSize, {std::vector<Token>(kLength), std::vector<bool>(kLength)});
  for (Sequence& sequence : batch) sequence.tokens[0] = symbol(stream_);
  for (Sequence& sequence : batch) {
    for (size_t t = 0; t < kLength; ++t)
      sequence.noise[t] = t == 0 || uniform(stream_) < kNoiseRate;
  }
  for (size_t s = 0; s < kBatchSize; ++s) {
    auto& [tokens, noise] = batch[s];
    for (size_t t = 1; t < kLength; ++t) {
      const Token drawn = symbol(stream_);  // whether or not it is used
      tokens[t] = noise[t] ? drawn : functions[s][tokens[t - 1]];
    }
  }
  return batch;
}

}  // namespace qkspec::train
