// The terms that an ablation takes out of a head's scores. docs/measures.md defines them.
#pragma once

#include "qk/spectra/factors.hpp"

namespace qkspec::forward {

enum class Removal { Phase, Antisymmetric, Symmetric, Head };
inline constexpr Names<Removal, 4> kRemovals{"part to remove",
                                             {"phase", "antisymmetric", "symmetric", "head"}};

/// Heads that are ablated together.
using HeadGroup = std::vector<spectra::HeadIndex>;

struct Ablation {
  HeadGroup heads{};
  Removal removal = Removal::Head;  // which zeroes their output, and has no term
};

/// Entry (i, j) is the term for query i and key j, before the model's scale. Row i of `queries`
/// and `keys` is xᵢ·Wq and xᵢ·Wk.
eig::Matrix ablation_term(Removal removal, const eig::Matrix& queries, const eig::Matrix& keys,
                          const Rotary& rotary);

}  // namespace qkspec::forward
