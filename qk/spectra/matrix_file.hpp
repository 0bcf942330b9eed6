// The eigenvalues of a user's file of matrices.
#pragma once

#include <string>

#include "qk/eig/eig.hpp"

namespace qkspec::spectra {

/// The columns matrix, re and im, for each matrix of an .npy file.
std::string eigenvalues_as_csv(const std::string& file, eig::Solver solver);

}  // namespace qkspec::spectra
