#include "qk/scan/sweep.hpp"

#include <algorithm>

#include "qk/scan/checkpoints.hpp"

namespace qkspec::scan {
namespace {

using forward::Sequence;
using forward::Stream;
using spectra::HeadIndex;
using std::size_t;

// One batch through the intact model, which goes only as far as an ablation has needed it.
class Batch {
 public:
  Batch(const checkpoint::Model& model, forward::Transformer& transformer, Loss loss,
        std::span<const Sequence> sequences)
      : layers_(model.architecture.layers), transformer_(transformer), intact_(sequences.size()) {
    for (size_t s = 0; s < sequences.size(); ++s) {
      const std::span<const forward::Token> tokens = sequences[s];
      transformer.embed(intact_[s], tokens.first(tokens.size() - 1));
      intact_[s].first_read = loss == Loss::Induction ? tokens.size() / 2 + 1 : 0;
      std::ranges::copy(tokens.subspan(intact_[s].first_read + 1), std::back_inserter(targets));
    }
  }

  // Heads of one layer go through together, and so share the loading of the later layers.
  std::vector<double> ablated(std::span<const HeadIndex> heads, forward::Removal removal) {
    advance_to(heads[0].layer);
    std::vector<Stream> streams;
    Sequence all_targets;
    for (const HeadIndex head : heads) {
      for (const Stream& stream : intact_) streams.emplace_back(stream).ablation = {head, removal};
      all_targets.insert(all_targets.end(), targets.begin(), targets.end());
    }
    for (size_t layer = reached_; layer < layers_; ++layer) transformer_.apply(layer, streams);
    return sum_by_run(transformer_.losses(streams, all_targets));
  }

  std::vector<double> baseline() {
    advance_to(layers_);
    return sum_by_run(transformer_.losses(intact_, targets));
  }

  Sequence targets;

 private:
  void advance_to(size_t layer) {
    for (; reached_ < layer; ++reached_) transformer_.apply(reached_, intact_);
  }

  [[nodiscard]] std::vector<double> sum_by_run(const std::vector<double>& losses) const {
    std::vector<double> sums(losses.size() / targets.size());
    for (size_t row = 0; row < losses.size(); ++row) sums[row / targets.size()] += losses[row];
    return sums;
  }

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
  for (const HeadIndex head : job.heads) cost += cost_from(head.layer);
  Progress progress(job.label, cost * static_cast<double>(token_count(job.sequences)));

  SweepSums total{0, 0, std::vector<double>(job.heads.size())};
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
    for (size_t first = 0; first < job.heads.size();) {
      std::vector<HeadIndex> group{job.heads[first]};
      while (group.size() < together && first + group.size() < job.heads.size() &&
             job.heads[first + group.size()].layer == group[0].layer)
        group.push_back(job.heads[first + group.size()]);
      for (const double sum :
           part(format_heads(group), static_cast<double>(group.size()) * cost_from(group[0].layer),
                [&] { return batch.ablated(group, job.removal); }))
        total.ablated.at(first++) += sum;
    }
    total.baseline += part("baseline", cost_from(0), [&] { return batch.baseline(); }).at(0);
    total.targets += static_cast<double>(batch.targets.size());
  }
  return total;
}

}  // namespace qkspec::scan
