// What the batched solver shares with the solvers that take one matrix at a time.
#pragma once

#include "qk/eig/blas.hpp"
#include "qk/eig/lanes.hpp"
#include "qk/eig/solvers.hpp"

namespace qkspec::eig {

/// Throws the MatrixError for matrix `index` unless it is finite and `solver` converges on it.
void solve_one(Solver solver, const double* matrix, Values values, std::size_t index);
void solve_one(Solver solver, const float* matrix, std::span<std::complex<float>> values,
               std::size_t index);

template <class T>
Handovers solve_in_lanes(std::span<const T> matrices, std::size_t order, std::complex<T>* values,
                         LaneMethod method = {});

}  // namespace qkspec::eig
