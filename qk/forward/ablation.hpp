// The terms that an ablation takes out of one head's scores. docs/measures.md defines them.
#pragma once

#include "qk/spectra/factors.hpp"

namespace qkspec::forward {

enum class Removal { Phase, Antisymmetric, Symmetric };
inline constexpr Names<Removal, 3> kRemovals{"part to remove",
                                             {"phase", "antisymmetric", "symmetric"}};

struct Ablation {
  spectra::HeadIndex head;
  Removal removal;
};

/// Entry (i, j) is the term for query i and key j ≤ i, before the model's scale. Row i of `queries`
/// and `keys` is xᵢ·Wq and xᵢ·Wk.
eig::Matrix ablation_term(Removal removal, const eig::Matrix& queries, const eig::Matrix& keys,
                          const Rotary& rotary);

}  // namespace qkspec::forward
