#include "qk/scan/sweep.hpp"

#include <algorithm>

#include "qk/scan/checkpoints.hpp"

namespace qkspec::scan {
namespace {

using forward::HeadGroup;
using forward::Sequence;
using forward::Stream;
using std::size_t;

// One batch through the intact model, which goes only as far as an ablation has needed it.
class Batch {
 public:
  Batch(const checkpoint::Model& model, forward::Transformer& transformer, Loss loss,
        std::span<const Sequence> sequences)
      : layers_(model.architecture.layers), transformer_(transformer), intact_(sequences.size()) {
    for (size_t s = 0; s < sequences.size(); ++s) {
      const std::span<const forward::Token> tokens = sequences[s];
      transformer.embed(intact_[s], tokens);
      intact_[s].first_read = loss == Loss::Induction ? tokens.size() / 2 + 1 : 0;
      std::ranges::copy(tokens.subspan(intact_[s].first_read + 1), std::back_inserter(targets_));
      counts.push_back(static_cast<double>(tokens.size() - intact_[s].first_read - 1));
    }
  }

  // Groups that start in one layer go through together, and so share the loading of later layers.
  std::vector<double> ablated(std::span<const HeadGroup> groups, forward::Removal removal) {
    advance_to(groups[0][0].layer);
    std::vector<Stream> streams;
    for (const HeadGroup& group : groups) {
      for (const Stream& stream : intact_) streams.emplace_back(stream).ablation = {group, removal};
    }
    for (size_t layer = reached_; layer < layers_; ++layer) transformer_.apply(layer, streams);
    return losses(streams);
  }

  // It must come last.
  std::vector<double> baseline() {
    advance_to(layers_);
    return losses(intact_);
  }

  std::vector<double> counts;  // of each sequence's targets

 private:
  void advance_to(size_t layer) {
    for (; reached_ < layer; ++reached_) transformer_.apply(reached_, intact_);
  }

  // A sum for each stream.
  std::vector<double> losses(std::vector<Stream>& streams) {
    Sequence targets;
    for (size_t s = 0; s < streams.size(); s += intact_.size())
      targets.insert(targets.end(), targets_.begin(), targets_.end());
    for (Stream& stream : streams) stream.residual.drop_last();  // it has no target
    const std::vector<double> losses = transformer_.losses(streams, targets);
    std::vector<double> sums(streams.size());
    for (size_t s = 0, row = 0; s < streams.size(); ++s) {
      for (size_t i = streams[s].first_read; i < streams[s].residual.size(); ++i)
        sums[s] += losses[row++];
    }
    return sums;
  }

  Sequence targets_;
  size_t layers_;
  forward::Transformer& transformer_;
  std::vector<Stream> intact_;
  size_t reached_ = 0;
};

}  // namespace

SweepSums sweep(const checkpoint::Model& model, const SweepJob& job, Journal& journal) {
  forward::Transformer transformer(model);
  const auto cost_from = [&](size_t layer) {  // for a token, in layers
    return static_cast<double>(model.architecture.layers - layer) +
           transformer.logit_cost() / (job.loss == Loss::Induction ? 2 : 1);
  };
  double cost = cost_from(0);
  for (const HeadGroup& group : job.groups) cost += cost_from(group[0].layer);
  Progress progress(job.label, cost * static_cast<double>(token_count(job.sequences)));

  SweepSums total{{}, {}, std::vector<std::vector<double>>(job.groups.size())};
  for (const std::span<const Sequence> sequences : batches(job.sequences)) {
    Batch batch(model, transformer, job.loss, sequences);
    const size_t tokens = token_count(sequences);
    const auto part = [&](const std::string& name, double work,
                          const std::function<std::vector<double>()>& compute) {
      bool kept = true;
      std::vector<double> sums = journal.numbers(
          fmt::format("{} from {}: {}", job.key, sequences.data() - job.sequences.data(), name),
          [&] {
            kept = false;
            return compute();
          });
      work *= static_cast<double>(tokens);
      kept ? progress.skip(work) : progress.advance(work, name);
      return sums;
    };
    const size_t together = std::max<size_t>(forward::kBatchTokens / tokens, 1);
    for (size_t first = 0, end = 0; first < job.groups.size(); first = end) {
      const size_t layer = job.groups[first][0].layer;
      std::vector<HeadGroup> groups;
      while (groups.size() < together && end < job.groups.size() &&
             job.groups[end][0].layer == layer)
        groups.push_back(job.groups[end++]);
      const std::vector<double> sums =
          part(format_groups(groups), static_cast<double>(groups.size()) * cost_from(layer),
               [&] { return batch.ablated(groups, job.removal); });
      for (size_t i = 0; i < sums.size(); ++i)
        total.ablated.at(first + i / sequences.size()).push_back(sums[i]);
    }
    std::ranges::copy(part("baseline", cost_from(0), [&] { return batch.baseline(); }),
                      std::back_inserter(total.baseline));
    std::ranges::copy(batch.counts, std::back_inserter(total.targets));
  }
  return total;
}

}  // namespace qkspec::scan
