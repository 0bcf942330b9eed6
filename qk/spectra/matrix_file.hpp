// The eigenvalues of a user's file of matrices.
#pragma once

#include <optional>

#include "qk/eig/eig.hpp"
#include "qk/support/files.hpp"
#include "qk/support/names.hpp"

namespace qkspec::spectra {

enum class Precision { Double, Single };
inline constexpr Names<Precision, 2> kPrecisions{"precision", {"double", "single"}};

/// From a .npy file, a part at a time. An `output` that ends in .npy gets a complex array, b × n.
/// Any other, or standard output, gets the columns matrix, re and im.
void solve_file(const Path& input, const std::optional<Path>& output, eig::Solver solver,
                Precision precision);

}  // namespace qkspec::spectra
