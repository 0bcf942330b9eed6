#pragma once

namespace qkspec::bench {

struct Claim;

/// The whole of a claim-<id> program: a benchmark for each kind of evidence, with the verdict in
/// its label and the figures in its counters. Exits as `qkspec reproduce` does.
int claim_main(int argc, char** argv, Claim (*make_claim)()) noexcept;

}  // namespace qkspec::bench
