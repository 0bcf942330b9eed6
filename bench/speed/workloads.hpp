// The matrices that bench-eigen races on.
#pragma once

#include <functional>
#include <optional>

#include "qk/checkpoint/npy.hpp"

namespace qkspec::bench {

struct Workload {
  std::string name;
  /// Called when first needed, since it may download. Throws hub::Unavailable if it cannot.
  std::function<checkpoint::MatrixBatch()> load;
  bool symmetric = false;  // every matrix is
};

/// Enough of them for a few milliseconds, unless a count is given.
Workload gaussian_cores(std::size_t order, std::optional<std::size_t> count = {});
/// The companion matrices of polynomials with Gaussian coefficients, which a root finder solves.
Workload companions(std::size_t order);
/// Gaussian above the diagonal, and mirrored below it.
Workload symmetric_cores(std::size_t order);
/// Every head's core.
Workload model_cores(const std::string& name, const std::string& model);
/// The d × d operator of one head of GPT-2's shape: what solving the core avoids.
Workload dense_operator();
Workload user_batch(const Path& path);

}  // namespace qkspec::bench
