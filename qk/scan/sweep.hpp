// The loss with each of many heads, or groups of heads, ablated in turn.
#pragma once

#include "qk/forward/transformer.hpp"
#include "qk/scan/sequences.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/journal.hpp"

namespace qkspec::scan {

/// On the second half of probes, or on every token of a corpus.
enum class Loss { Induction, Corpus };
inline constexpr Names<Loss, 2> kLosses{"loss", {"induction", "corpus"}};

/// Sums over each sequence's targets.
struct SweepSums {
  std::vector<double> targets;
  std::vector<double> baseline;
  std::vector<std::vector<double>> ablated;  // for each group
};

struct SweepJob {
  forward::Removal removal;
  Loss loss;
  std::vector<forward::HeadGroup> groups;  // in ascending order, and each in itself
  std::span<const forward::Sequence> sequences;
  std::string key;    // names the checkpoint and the sequences to the journal
  std::string label;  // of the progress bar
};

/// An ablation starts from the intact model's input to its layer, and computes logits only where
/// the loss is read.
SweepSums sweep(const checkpoint::Model& model, const SweepJob& job, Journal& journal);

}  // namespace qkspec::scan
