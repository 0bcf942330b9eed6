// Where each head attends on the probes, and how well the model predicts their second half.
#pragma once

#include "qk/scan/sequences.hpp"
#include "qk/table/journal.hpp"

namespace qkspec::scan {

struct Behaviour {
  Table heads;    // a row a head, in order: prev, dup, ind, induction_loss, icl_score, next
  Table kernels;  // layer, head, offset, score
};

/// `key` names the checkpoint and the probes to the journal. Without `losses`, no logits are
/// computed, and the two losses are missing.
Behaviour measure_behaviour(const checkpoint::Model& model, const Sequences& probes, bool losses,
                            Journal& journal, const std::string& key);

}  // namespace qkspec::scan
