#include "qk/scan/behaviour.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "qk/forward/transformer.hpp"
#include "qk/scan/checkpoints.hpp"
#include "qk/schema/columns.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::scan {
namespace {

using forward::Sequence;
using std::size_t;
using Sums = std::vector<double>;

// A head's sums over its queries are these, and then an OffsetSum of each kind at each offset.
enum Slot : size_t { Queries, Prev, Dup, Ind, Next, NextQueries, FirstOffset };
enum OffsetSum : size_t { Score, Weight, Count, OffsetSums };
// The model's.
enum LossSum : size_t { FirstHalf, SecondHalf, Targets, Losses };

struct Layout {
  size_t heads;   // of a layer
  size_t behind;  // the furthest that a key can be from its query
  size_t ahead;

  [[nodiscard]] size_t offsets() const { return behind + 1 + ahead; }
  [[nodiscard]] size_t per_head() const { return FirstOffset + OffsetSums * offsets(); }
  [[nodiscard]] size_t per_layer() const { return heads * per_head(); }
};

void add_row(double* sums, const forward::AttentionRow& row, size_t half, Layout layout) {
  const auto weight = [&](size_t key) {
    return key >= row.first_key && key - row.first_key < row.weights.size()
               ? row.weights[key - row.first_key]
               : 0;
  };
  sums[Queries] += 1;
  sums[Prev] += weight(row.query - 1);
  sums[Dup] += weight(row.query - half);
  sums[Ind] += weight(row.query - half + 1);
  sums[Next] += weight(row.query + 1);
  sums[NextQueries] += row.query < 2 * half ? 1 : 0;
  double* at = sums + FirstOffset + OffsetSums * (layout.behind + row.first_key - row.query);
  for (size_t j = 0; j < row.scores.size(); ++j, at += OffsetSums) {
    at[Score] += row.scores[j];
    at[Weight] += row.weights[j];
    at[Count] += 1;
  }
}

// The first token of the repeat cannot be foreseen, and counts in neither half.
void add_losses(double* sums, std::span<const Sequence> batch, const Sums& losses) {
  size_t row = 0;
  for (const Sequence& tokens : batch) {
    const size_t half = tokens.size() / 2;
    for (size_t p = 1; p < 2 * half; ++p, ++row) {
      if (p != half) sums[p < half ? FirstHalf : SecondHalf] += losses[row];
    }
    sums[Targets] += static_cast<double>(half - 1);
  }
}

// Every head's sums, then the model's. Streams are added in order, whichever threads ran them.
Sums sum_batch(const checkpoint::Model& model, forward::Transformer& transformer, Layout layout,
               bool losses, std::span<const Sequence> batch, Progress& progress) {
  std::vector<forward::Stream> streams(batch.size());
  std::vector<Sums> by_stream(batch.size(), Sums(layout.per_layer()));
  Sequence targets;
  for (size_t s = 0; s < batch.size(); ++s) {
    transformer.embed(streams[s], batch[s]);
    streams[s].first_read = losses ? 1 : batch[s].size();
    streams[s].watch = [&, s, half = batch[s].size() / 2](const forward::AttentionRow& row) {
      if (row.query > half) add_row(&by_stream[s][row.head * layout.per_head()], row, half, layout);
    };
    targets.insert(targets.end(), batch[s].begin() + 2, batch[s].end());
  }
  const size_t layers = model.architecture.layers;
  const auto tokens = static_cast<double>(token_count(batch));
  Sums sums(layers * layout.per_layer() + Losses);
  for (size_t layer = 0; layer < layers; ++layer) {
    transformer.apply(layer, streams);
    for (Sums& part : by_stream) {
      for (size_t i = 0; i < part.size(); ++i)
        sums[layer * part.size() + i] += std::exchange(part[i], 0);
    }
    progress.advance(tokens);
  }
  if (!losses) return sums;
  for (forward::Stream& stream : streams) stream.residual.drop_last();  // it has no target
  add_losses(&sums[sums.size() - Losses], batch, transformer.losses(streams, targets));
  progress.advance(tokens * transformer.logit_cost());
  return sums;
}

Behaviour tabulate(const Sums& sums, Layout layout) {
  const double* losses = &sums[sums.size() - Losses];
  Behaviour result;
  for (size_t head = 0; (head + 1) * layout.per_head() < sums.size(); ++head) {
    const double* own = &sums[head * layout.per_head()];
    const auto mean = [](double sum, double count) { return at_float_precision(sum / count); };
    result.heads.append(
        {{column::kPrev, mean(own[Prev], own[Queries])},
         {column::kDup, mean(own[Dup], own[Queries])},
         {column::kInd, mean(own[Ind], own[Queries])},
         {column::kInductionLoss, mean(losses[SecondHalf], losses[Targets])},
         {column::kIclScore, mean(losses[SecondHalf] - losses[FirstHalf], losses[Targets])},
         {column::kNext, mean(own[Next], own[NextQueries])}});
    for (size_t slot = 0; slot < layout.offsets(); ++slot) {
      const double* at = own + FirstOffset + OffsetSums * slot;
      if (at[Count] == 0) continue;  // beyond the layer's window
      Row row = place({head / layout.heads, head % layout.heads});
      row.insert(row.end(),
                 {{"offset", static_cast<double>(slot) - static_cast<double>(layout.behind)},
                  {"score", mean(at[Score], at[Count])},
                  // Over every query, even one that cannot see so far, so that it sums to 1.
                  {column::kAttention, mean(at[Weight], own[Queries])}});
      result.kernels.append(row);
    }
  }
  return result;
}

}  // namespace

Behaviour measure_behaviour(const checkpoint::Model& model, const Sequences& probes, bool losses,
                            Journal& journal, const std::string& key) {
  Layout layout{model.architecture.heads, 0, 0};
  for (const Sequence& tokens : probes) layout.behind = std::max(layout.behind, tokens.size() - 1);
  if (!model.architecture.causal) layout.ahead = layout.behind / 2;
  forward::Transformer transformer(model);
  const double cost =
      static_cast<double>(model.architecture.layers) + (losses ? transformer.logit_cost() : 0);
  Progress progress(model.name + " attention", cost * static_cast<double>(token_count(probes)));
  Sums total;
  for (const std::span<const Sequence> batch : batches(probes)) {
    bool kept = true;
    const Sums sums =
        journal.numbers(fmt::format("{} from {}", key, batch.data() - probes.data()), [&] {
          kept = false;
          return sum_batch(model, transformer, layout, losses, batch, progress);
        });
    if (kept) progress.skip(cost * static_cast<double>(token_count(batch)));
    total.resize(sums.size());
    std::ranges::transform(total, sums, total.begin(), std::plus<>());
  }
  if (!std::isfinite(std::accumulate(total.begin(), total.end(), 0.0)))
    fail("{}: its attention is NaN or infinite; use a checkpoint from before it diverged",
         model.name);
  return tabulate(total, layout);
}

}  // namespace qkspec::scan
