#include <algorithm>
#include <array>

#include "qk/schema/columns.hpp"
#include "qk/train/data/paper_streams.hpp"
#include "qk/train/head_columns.hpp"
#include "qk/train/source.hpp"
#include "stats/describe.hpp"

namespace qkspec::train {
namespace {

using kernels::kNearOffsets;
using std::size_t;

struct Mean {
  double sum = 0;
  double count = 0;

  void add(double value) {
    sum += value;
    count += 1;
  }
  [[nodiscard]] double value() const { return sum / count; }
};

// Means over one sequence, then over the batch.
struct Behaviour {
  enum : size_t {
    kPrev,
    kInd,
    kKernel,
    kAhead = kKernel + kNearOffsets,
    kPerHead = kAhead + kNearOffsets
  };
  explicit Behaviour(const Shape& shape) : heads(shape.all_heads()) {}

  std::vector<std::array<Mean, kPerHead>> heads;
  Mean predictable;
  Mean noise;

  void add(const Behaviour& other) {
    const auto pool = [](Mean& a, const Mean& b) { a = {a.sum + b.sum, a.count + b.count}; };
    pool(predictable, other.predictable);
    pool(noise, other.noise);
    for (size_t head = 0; head < heads.size(); ++head) {
      for (size_t i = 0; i < kPerHead; ++i) pool(heads[head][i], other.heads[head][i]);
    }
  }
};

Behaviour read_sequence(const Shape& shape, const Sequence& sequence, Pass& pass, bool look_ahead) {
  Behaviour result(shape);
  const size_t first_query = std::max(shape.context / 4, kNearOffsets - 1);
  std::vector<std::vector<size_t>> followers(
      shape.vocabulary);  // the positions just after each symbol
  for (size_t t = 0; t < shape.context; ++t) {
    std::vector<size_t>& keys = followers[sequence.tokens[t]];
    if (t + 1 < shape.context && sequence.noise[t + 1]) {
      result.noise.add(pass.losses()[t]);
    } else if (t + 1 < shape.context && !keys.empty()) {
      result.predictable.add(pass.losses()[t]);
    }
    for (size_t head = 0; t >= first_query && head < shape.all_heads(); ++head) {
      const kernels::AttentionWeights attention = pass.attention(head);
      double induction = 0;
      for (const size_t key : keys) induction += key < t ? attention.at(t, key) : 0;
      result.heads[head][Behaviour::kPrev].add(attention.at(t, t - 1));
      result.heads[head][Behaviour::kInd].add(induction);
      for (size_t back = 0; back < kNearOffsets; ++back) {
        result.heads[head][Behaviour::kKernel + back].add(pass.near_score(head, t, back));
      }
    }
    keys.push_back(t + 1);
  }
  for (size_t head = 0; look_ahead && head < shape.all_heads(); ++head) {
    for (size_t ahead = 0; ahead < kNearOffsets; ++ahead) {
      result.heads[head][Behaviour::kAhead + ahead].add(
          pass.mean_score_ahead(head, first_query, ahead));
    }
  }
  return result;
}

// The share of the variance of the best `prev` head's kernel, over the offsets −8…8, that is odd in
// the offset. The mean is left out, since the softmax ignores it.
double odd_share(const Behaviour& all) {
  const auto& head = *std::max_element(all.heads.begin(), all.heads.end(), [](auto& a, auto& b) {
    return a[Behaviour::kPrev].value() < b[Behaviour::kPrev].value();
  });
  std::vector<double> kernel{head[Behaviour::kKernel].value()};
  double odd = 0;
  for (size_t n = 1; n < kNearOffsets; ++n) {
    const double back = head[Behaviour::kKernel + n].value();
    const double ahead = head[Behaviour::kAhead + n].value();
    kernel.insert(kernel.end(), {back, ahead});
    odd += (back - ahead) * (back - ahead) / 2;
  }
  const double mean = stats::mean(kernel);
  double total = 0;
  for (const double score : kernel) total += (score - mean) * (score - mean);
  return odd / total;
}

}  // namespace

Row evaluate_task(Trainer& trainer, const Batch& batch) {
  const Recipe& recipe = trainer.recipe;
  // Default runs keep to the measures that their saved states of any release hold.
  const bool look_ahead = recipe.positions == Positions::Rope && recipe.variant != Variant{};
  Behaviour all(recipe.shape);
  std::vector<Behaviour> sequences(batch.size(), all);
  trainer.inspect(batch, true, [&](size_t s, Pass& pass) {
    sequences[s] = read_sequence(recipe.shape, batch[s], pass, look_ahead);
  });
  for (const Behaviour& sequence : sequences) all.add(sequence);
  std::vector<HeadBehaviour> heads;
  for (const auto& means : all.heads) {
    heads.push_back({means[Behaviour::kPrev].value(), means[Behaviour::kInd].value()});
    for (size_t back = 0; back < kNearOffsets; ++back)
      heads.back().scores_back.push_back(means[Behaviour::kKernel + back].value());
  }
  Row row{{column::kCePred, all.predictable.value()}, {column::kCeUnpred, all.noise.value()}};
  add_summary_columns(row, trainer, heads);
  if (look_ahead) row.emplace_back("kernel_odd", odd_share(all));
  add_head_columns(row, trainer.parameters, heads);
  return row;
}

Source task_source(const Recipe& recipe) {
  const bool papers = recipe.variant.streams == Streams::Paper;
  const Batch tested =
      papers ? PaperBatches::for_evaluation().at(0) : task_evaluation_batch(recipe.shape);
  const auto batch = [=, stream = PaperBatches::for_training(recipe.seed)](size_t step) mutable {
    return papers ? stream.at(step) : task_batch(recipe.shape, recipe.seed, step);
  };
  return {batch, [tested](Trainer& trainer) { return evaluate_task(trainer, tested); }};
}

}  // namespace qkspec::train
